"""Paddle-TRT's known bugs in the comparisons, and the logical and bitwise ops."""

from collections.abc import Callable, Sequence

import trt_ut as t

from ..bugs import trt_bugs
from ..unary.pointwise import NARROW


def unequal_ranks_bugs(op: str) -> list[t.KnownBug]:
    def when(case: t.Case) -> bool:
        # A scalar weight enters the network with rank 1.
        ranks = {max(each.rank, each.weight) for each in (case.input("X"), case.input("Y"))}
        return case.dynamic and case.input("X").dtype == "bool" and len(ranks) > 1

    cause = "The converter does not bring the operands to one rank, as TensorRT's layer requires."
    return trt_bugs(f"{op}-trt-unequal-ranks", cause, {"crash": when})


def _shapes_seen(case: t.Case, name: str, outcome: str) -> list[Sequence[int]]:
    """A crash comes from the build, which sees the profile's least shapes and no feed."""
    if name in case.weights:
        return [case.weights[name].shape] * (1 if outcome == "crash" else len(case.feeds))
    if outcome == "crash" and case.profile:
        return [case.profile[name].min]
    return [feed[name].shape for feed in case.feeds]


def _stretched_against(case: t.Case, outcome: str) -> set[str]:
    """What the other operand's dim is, "fixed" or "dynamic", where a dynamic 1 stretches."""
    short, long = sorted((case.input("X"), case.input("Y")), key=lambda each: each.rank)
    axis = case.attrs.get("axis", -1)
    start = long.rank - short.rank if axis < 0 else axis
    seen = {each.name: _shapes_seen(case, each.name, outcome) for each in (short, long)}
    least = 3 if outcome == "crash" else 2  # the build gets through a stretch from 1 to 2
    return {
        "dynamic" if other.shape[j] == -1 else "fixed"
        for dim in range(short.rank)
        for one, i, other, j in ((short, dim, long, start + dim), (long, start + dim, short, dim))
        for a, b in zip(seen[one.name], seen[other.name], strict=True)
        if one.shape[i] == -1 and a[i] == 1 and b[j] >= least
    }


def _dynamic_broadcast_bugs(
    op: str, accepted: Callable[[t.Case], bool], **against: str
) -> list[t.KnownBug]:
    """`against` maps each outcome to the kind of dim that it has been seen with."""

    def when(outcome: str, kind: str) -> Callable[[t.Case], bool]:
        return lambda case: (
            case.dynamic
            and accepted(case)
            and case.input("X").dtype not in NARROW
            and kind in _stretched_against(case, outcome)
        )

    return trt_bugs(
        f"{op}-trt-dynamic-broadcast",
        "TensorRT's boolean layers cannot broadcast a dynamic dim that is 1 only at run time.",
        {outcome: when(outcome, kind) for outcome, kind in against.items()},
    )


def _has_numbers(case: t.Case) -> bool:
    return case.input("X").dtype != "bool"


def _has_booleans(case: t.Case) -> bool:
    return not _has_numbers(case)


def _equality_is_accepted(case: t.Case) -> bool:
    return case.dynamic and case.attrs["axis"] != 0


def _has_booleans_of_one_rank(case: t.Case) -> bool:
    return _has_booleans(case) and case.input("X").rank == case.input("Y").rank


LESS_EQUAL = _dynamic_broadcast_bugs("less_equal", _has_numbers, mismatch="fixed")
LESS_THAN = _dynamic_broadcast_bugs("less_than", _has_numbers, mismatch="dynamic")
NOT_EQUAL = _dynamic_broadcast_bugs("not_equal", _equality_is_accepted, crash="fixed")
BITWISE_AND = _dynamic_broadcast_bugs("bitwise_and", _has_booleans_of_one_rank, crash="fixed")
BITWISE_OR = _dynamic_broadcast_bugs(
    "bitwise_or", _has_booleans_of_one_rank, mismatch="dynamic", crash="fixed"
)
LOGICAL_AND = _dynamic_broadcast_bugs(
    "logical_and", _has_booleans, mismatch="dynamic", crash="fixed"
)
LOGICAL_OR = _dynamic_broadcast_bugs("logical_or", _has_booleans, crash="fixed")
LOGICAL_XOR = _dynamic_broadcast_bugs("logical_xor", _has_booleans, crash="fixed")

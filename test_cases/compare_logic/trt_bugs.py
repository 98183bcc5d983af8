"""Paddle-TRT's known bugs in the comparisons and the logical and bitwise ops."""

from collections.abc import Callable, Collection

import trt_ut as t

from ..bugs import trt_bugs
from ..causes import BYTE_INPUTS
from ..unary.pointwise import NARROW, WIDE


def unequal_ranks_bugs(op: str) -> list[t.KnownBug]:
    def when(case: t.Case) -> bool:
        # A scalar weight enters the network with rank 1.
        ranks = {max(each.rank, each.weight) for each in (case.input("X"), case.input("Y"))}
        return case.dynamic and case.input("X").dtype == "bool" and len(ranks) > 1

    cause = "The converter does not bring the operands to one rank, as TensorRT's layer requires."
    return trt_bugs(f"{op}-trt-unequal-ranks", cause, {"crash": when})


def _broadcasts_at_run_time(case: t.Case) -> bool:
    """Whether some feed has a 1 in a dynamic dim, where the other operand has a fixed size."""
    short, long = sorted((case.input("X"), case.input("Y")), key=lambda each: each.rank)
    start = long.rank - short.rank if case.attrs["axis"] < 0 else case.attrs["axis"]
    return any(
        one.shape[i] == -1 and other.shape[j] > 1 and any(a.shape[i] == 1 for a in one.arrays)
        for dim in range(short.rank)
        for one, i, other, j in ((short, dim, long, start + dim), (long, start + dim, short, dim))
    )


def _dynamic_broadcast_bugs(
    op: str, outcome: str, accepted: Callable[[t.Case], bool]
) -> list[t.KnownBug]:
    def when(case: t.Case) -> bool:
        built = case.dynamic and accepted(case) and case.input("X").dtype not in NARROW
        return built and _broadcasts_at_run_time(case)

    cause = "TensorRT's comparisons cannot broadcast a dynamic dim that is 1 only at run time."
    return trt_bugs(f"{op}-trt-dynamic-broadcast", cause, {outcome: when})


def _negates(case: t.Case, dtypes: Collection[str]) -> bool:
    x = case.input("X")
    return case.dynamic and x.rank > 0 and x.dtype in dtypes


LESS_EQUAL = _dynamic_broadcast_bugs(
    "less_equal", "mismatch", lambda case: case.input("X").dtype != "bool"
)
NOT_EQUAL = _dynamic_broadcast_bugs("not_equal", "crash", lambda case: case.attrs["axis"] != 0)
LOGICAL_NOT = [
    *trt_bugs(
        "logical_not-trt-numbers",
        "Numbers are not declined, though TensorRT's NOT takes only booleans.",
        {"crash": lambda case: _negates(case, ("float16", "float32", "int32", *WIDE))},
    ),
    *trt_bugs(
        "logical_not-trt-bytes", BYTE_INPUTS, {"build-error": lambda case: _negates(case, NARROW)}
    ),
]

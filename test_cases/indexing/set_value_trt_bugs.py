"""Paddle-TRT's known bugs in set_value."""

import math
from itertools import cycle

import trt_ut as t

from ..bugs import trt_bugs
from .cuts import cuts

_RAW_START = "The converter makes indices from a negative start without wrapping or clamping it."


def _is_converted(case: t.Case) -> bool:
    return not any(case.has(f"{bound}TensorList") for bound in ("Starts", "Ends", "Steps"))


def _converts_tensor(case: t.Case) -> bool:
    return _is_converted(case) and case.has("ValueTensor")


def _indexes_dynamic_dim(case: t.Case) -> bool:
    if not (case.dynamic and _converts_tensor(case)):
        return False
    return -1 in (
        *case.input("ValueTensor").shape,
        case.input("Input").shape[case.attrs["axes"][0]],
    )


def _value_rank(case: t.Case) -> int:
    """A scalar weight enters the network with rank 1."""
    value = case.input("ValueTensor")
    return max(value.rank, int(value.weight))


def _ranks_differ(case: t.Case) -> bool:
    return case.dynamic and _converts_tensor(case) and _value_rank(case) != case.input("Input").rank


def _unsqueezes_past_the_end(case: t.Case) -> bool:
    """The converter inserts the last decreased axis first."""
    return _ranks_differ(case) and max(case.attrs["decrease_axes"], default=0) > _value_rank(case)


def _keeps_another_rank(case: t.Case) -> bool:
    if not _ranks_differ(case) or _unsqueezes_past_the_end(case):
        return False
    return _value_rank(case) + len(case.attrs["decrease_axes"]) != case.input("Input").rank


def _builds_indices(case: t.Case) -> bool:
    if not (case.dynamic and _converts_tensor(case)) or _indexes_dynamic_dim(case):
        return False
    return not (_unsqueezes_past_the_end(case) or _keeps_another_rank(case))


def _end(case: t.Case) -> int:
    """The converter counts up from the first axis's start to this end. It wraps only -1."""
    first = next(cuts(case))
    return first.size if first.end == -1 else min(first.end, first.size)


def _has_no_indices(case: t.Case) -> bool:
    return _builds_indices(case) and case.attrs["starts"][0] >= _end(case)


def _cuts_other_axes(case: t.Case) -> bool:
    """Whether an axis after the first does not select its leading elements in order."""
    if not _builds_indices(case) or _has_no_indices(case):
        return False
    picked = (cut.by_paddle("set_value") for cut in cuts(case) if cut.axis != case.attrs["axes"][0])
    return any(indices != range(len(indices)) for indices in picked)


def _starts_before_the_dim(case: t.Case) -> bool:
    if not _builds_indices(case) or _has_no_indices(case):
        return False
    first = next(cuts(case))
    return first.step > 0 and first.start < -first.size


def _spills_into_later_rows(case: t.Case) -> bool:
    """TensorRT wraps a negative index, but counting on past -1 leaves each row too many.

    A row is a position in the value's dims before the axis. It begins with what the last left over.
    """
    if not _builds_indices(case) or _has_no_indices(case):
        return False
    first = next(cuts(case))
    if first.step < 0 or not -first.size <= first.start < 0:
        return False
    inserted = case.attrs["decrease_axes"] if _ranks_differ(case) else []
    leading = sum(axis not in inserted for axis in range(first.axis))
    rows = math.prod(case.input("ValueTensor").shape[:leading])
    given = cycle(range(first.start, _end(case), first.step))
    return any(next(given) % first.size != i for i in [*first.by_paddle("set_value")] * rows)


SET_VALUE = [
    *trt_bugs(
        "set_value-trt-dynamic-dims",
        "The indices are a constant sized at build time, when a dynamic dim is still -1.",
        {"crash": _indexes_dynamic_dim},
    ),
    *trt_bugs(
        "set_value-trt-scalar-value",
        "A decreased axis is inserted past the end of the value's list of dims.",
        {"crash": _unsqueezes_past_the_end},
    ),
    *trt_bugs(
        "set_value-trt-value-rank",
        "The converter takes the value to have the input's rank, and never makes it so.",
        {"crash": _keeps_another_rank},
    ),
    *trt_bugs(
        "set_value-trt-backwards",
        "The converter counts up from the start to the end as given, which may leave no index.",
        {"crash": _has_no_indices},
    ),
    *trt_bugs(
        "set_value-trt-several-axes",
        "The converter reads the bounds of the first axis only.",
        {"mismatch": _cuts_other_axes},
    ),
    *trt_bugs("set_value-trt-unclamped-start", _RAW_START, {"mismatch": _starts_before_the_dim}),
    *trt_bugs("set_value-trt-unwrapped-start", _RAW_START, {"mismatch": _spills_into_later_rows}),
]

"""Known bugs in Paddle-TRT's converters for arg_max and arg_min, which differ only in direction."""

import trt_ut as t

from ..bugs import trt_bugs
from .top_k_layer import EARLY_AXIS, FOLDED_DIMS, folds_leading_dims, has_early_axis, searched_axis


def converts(case: t.Case) -> bool:
    x = case.input("X")
    takes_rank = case.dynamic or x.rank > 1
    takes_attributes = case.attrs["axis"] != 0 and not case.attrs["flatten"]
    return x.dtype.startswith("float") and takes_rank and takes_attributes


def _has_early_axis(case: t.Case) -> bool:
    return converts(case) and has_early_axis(case)


def _has_several_wildcards(case: t.Case) -> bool:
    kept = [size for axis, size in enumerate(case.input("X").shape) if axis != searched_axis(case)]
    return converts(case) and case.dynamic and not case.attrs["keepdims"] and kept.count(-1) > 1


def _folds_leading_dims(case: t.Case) -> bool:
    return converts(case) and not _has_several_wildcards(case) and folds_leading_dims(case)


def arg_trt_bugs(op: str) -> list[t.KnownBug]:
    return [
        *trt_bugs(f"{op}-trt-early-axis", EARLY_AXIS, {"crash": _has_early_axis}),
        *trt_bugs(
            f"{op}-trt-dynamic-dims",
            "Without keepdims, the result is reshaped with a -1 for each dynamic dim.",
            {"crash": _has_several_wildcards},
        ),
        *trt_bugs(f"{op}-trt-folded-dims", FOLDED_DIMS, {"mismatch": _folds_leading_dims}),
    ]

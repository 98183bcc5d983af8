"""Paddle-TRT's known bugs in layer_norm."""

import math

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed
from .parameters import fetches_statistics, has_scale_and_bias

_MOST_SPLIT = 128


def _is_split(case: t.Case) -> bool:
    """Whether split_layernorm_to_math_ops_pass takes the op before the teller sees it."""
    sizes = case.input("X").shape[case.attrs["begin_norm_axis"] :]
    return has_scale_and_bias(case) and -1 not in sizes and math.prod(sizes) <= _MOST_SPLIT


def _misses_weight(case: t.Case) -> bool:
    """The pass looks among the weights too. In static mode the teller declines a fed vector."""
    looked_up = _is_split(case) or (case.dynamic and has_scale_and_bias(case))
    return looked_up and fed(case, "Scale", "Bias")


def _splits_weights(case: t.Case, dtype: str) -> bool:
    return _is_split(case) and not fed(case, "Scale", "Bias") and case.input("Scale").dtype == dtype


def _loses_statistics(case: t.Case) -> bool:
    """The pass gets that far with float32 weights only. Half weights switch it off."""
    return _splits_weights(case, "float32") and fetches_statistics(case)


def _fetches_y(case: t.Case) -> bool:
    return case.op.outputs["Y"][0] in case.outputs


LAYER_NORM = [
    *trt_bugs(
        "layer_norm-trt-fed-weight",
        "The converter looks for a parameter among the weights, though it is an input.",
        {"build-error": _misses_weight},
    ),
    *trt_bugs(
        "layer_norm-trt-split-statistics",
        "The pass that splits a small layer_norm into plain ops drops Mean and Variance.",
        {
            "build-error": lambda case: _loses_statistics(case) and not _fetches_y(case),
            "run-error": lambda case: _loses_statistics(case) and _fetches_y(case),
        },
    ),
    *trt_bugs(
        "layer_norm-trt-split-float64",
        "The pass that splits a small layer_norm into plain ops reads float64 weights as float32.",
        {"build-error": lambda case: _splits_weights(case, "float64")},
    ),
]

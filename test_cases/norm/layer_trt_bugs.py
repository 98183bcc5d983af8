"""Paddle-TRT's known bugs in layer_norm."""

import math

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed, fed_weight_bugs
from .parameters import has_scale_and_bias

_MOST_SPLIT = 128


def _is_split(case: t.Case) -> bool:
    """Whether split_layernorm_to_math_ops_pass takes the op before the teller sees it."""
    sizes = case.input("X").shape[case.attrs["begin_norm_axis"] :]
    return has_scale_and_bias(case) and -1 not in sizes and math.prod(sizes) <= _MOST_SPLIT


def _misses_weight(case: t.Case) -> bool:
    """The pass looks among the weights too. In static mode the teller declines a fed vector."""
    looked_up = _is_split(case) or (case.dynamic and has_scale_and_bias(case))
    return looked_up and fed(case, "Scale", "Bias")


def _loses_every_output(case: t.Case) -> bool:
    """The pass gets that far with float32 weights only."""
    if not _is_split(case) or fed(case, "Scale", "Bias"):
        return False
    return case.input("Scale").dtype == "float32" and case.op.outputs["Y"][0] not in case.outputs


LAYER_NORM = [
    *fed_weight_bugs("layer_norm", "build-error", _misses_weight),
    *trt_bugs(
        "layer_norm-trt-split-statistics",
        "The pass that splits a small layer_norm into plain ops drops Mean and Variance.",
        {"build-error": _loses_every_output},
    ),
]

"""Paddle-TRT's known bugs in affine_channel, batch_norm, group_norm and instance_norm."""

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed, fed_weight_bugs, nhwc_pass_bugs
from .parameters import fetches_statistics, has_scale_and_bias, uses_batch_statistics

_PARAMETERS = ("Scale", "Bias", "Mean", "Variance")


def _nchw(case: t.Case) -> bool:
    return bool(case.attrs["data_layout"] == "NCHW")


def _stored(case: t.Case) -> bool:
    return has_scale_and_bias(case) and not fed(case, *_PARAMETERS)


def _batch_norm_accepted(case: t.Case) -> bool:
    return has_scale_and_bias(case) and not case.has("MomentumTensor")


def _batch_norm_converts(case: t.Case) -> bool:
    return _batch_norm_accepted(case) and _stored(case)


def _misses_channels(case: t.Case) -> bool:
    """At rank 2 the layouts agree, and at rank 4 a pass makes the op NCHW."""
    return not _nchw(case) and case.input("X").rank in (3, 5)


def _scales_dim_1(case: t.Case) -> bool:
    """Whether the parameters land on dim 1, and fit it."""
    shape = case.input("X").arrays[0].shape
    return _batch_norm_converts(case) and _misses_channels(case) and shape[1] == shape[-1] > 1


def _instance_norm_accepted(case: t.Case) -> bool:
    """In dynamic mode the rest goes to the generic plugin."""
    return case.input("X").rank == 4 and has_scale_and_bias(case)


def _instance_norm_misses_weight(case: t.Case) -> bool:
    """In static mode the teller declines a fed vector."""
    return case.dynamic and _instance_norm_accepted(case) and not _stored(case)


def _instance_norm_reads_float64(case: t.Case) -> bool:
    converts = _instance_norm_accepted(case) and _stored(case)
    return converts and case.input("Scale").dtype == "float64"


AFFINE_CHANNEL = [
    *fed_weight_bugs(
        "affine_channel",
        "crash",
        lambda case: _nchw(case) and case.input("X").rank > 2 and not _stored(case),
    ),
    *trt_bugs(
        "affine_channel-trt-rank-3",
        "Rank 3 is not declined, though TensorRT's scale layer needs two spatial dims.",
        {"build-error": lambda case: _nchw(case) and case.input("X").rank == 3 and _stored(case)},
    ),
]
BATCH_NORM = [
    *fed_weight_bugs(
        "batch_norm", "build-error", lambda case: _batch_norm_accepted(case) and not _stored(case)
    ),
    *trt_bugs(
        "batch_norm-trt-nhwc",
        "The converter ignores data_layout, and only rank 4 is transposed for it.",
        {"mismatch": _scales_dim_1},
    ),
    *trt_bugs(
        "batch_norm-trt-batch-statistics",
        "The converter uses the stored statistics where Paddle uses the batch's.",
        {
            "mismatch": lambda case: (
                _batch_norm_converts(case)
                and not _misses_channels(case)
                and uses_batch_statistics(case)
            )
        },
    ),
]
GROUP_NORM = [
    *nhwc_pass_bugs("group_norm"),
    *fed_weight_bugs(
        "group_norm",
        "crash",
        lambda case: _nchw(case) and has_scale_and_bias(case) and not _stored(case),
    ),
    *trt_bugs(
        "group_norm-trt-no-parameters",
        "The converter reads the names of Scale and Bias, though either may be left out.",
        {"crash": lambda case: _nchw(case) and not has_scale_and_bias(case)},
    ),
    *trt_bugs(
        "group_norm-trt-statistics",
        "The converter defines neither Mean nor Variance.",
        {"build-error": lambda case: _nchw(case) and _stored(case) and fetches_statistics(case)},
    ),
]
INSTANCE_NORM = [
    *fed_weight_bugs("instance_norm", "build-error", _instance_norm_misses_weight),
    *trt_bugs(
        "instance_norm-trt-float64",
        "The converter reads float64 weights as float32.",
        {"build-error": _instance_norm_reads_float64},
    ),
    *trt_bugs(
        "instance_norm-trt-absent-parameter",
        "The generic plugin keeps no place for an absent input, so the kernel reads past the last.",
        {"crash": lambda case: case.dynamic and not has_scale_and_bias(case)},
    ),
]

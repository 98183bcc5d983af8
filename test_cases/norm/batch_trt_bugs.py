"""Paddle-TRT's known bugs in batch_norm."""

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed
from .parameters import has_scale_and_bias, uses_batch_statistics

_PARAMETERS = ("Scale", "Bias", "Mean", "Variance")


def _converts(case: t.Case) -> bool:
    accepted = has_scale_and_bias(case) and not case.has("MomentumTensor")
    return accepted and not fed(case, *_PARAMETERS)


def _misses_channels(case: t.Case) -> bool:
    """At rank 2 the layouts agree, and at rank 4 a pass makes the op NCHW."""
    return case.attrs["data_layout"] != "NCHW" and case.input("X").rank in (3, 5)


def _scales_dim_1(case: t.Case) -> bool:
    """Whether the parameters land on dim 1, and fit it."""
    shape = case.input("X").arrays[0].shape
    return _converts(case) and _misses_channels(case) and shape[1] == shape[-1] > 1


def _misfits_fixed_dim_1(case: t.Case) -> bool:
    shape = case.input("X").shape
    return _converts(case) and _misses_channels(case) and shape[1] not in (-1, shape[-1])


_NO_LAYOUT = "The converter ignores data_layout, and only rank 4 is transposed for it."
BATCH_NORM = [
    *trt_bugs("batch_norm-trt-nhwc", _NO_LAYOUT, {"mismatch": _scales_dim_1}),
    *trt_bugs("batch_norm-trt-nhwc-fixed", _NO_LAYOUT, {"crash": _misfits_fixed_dim_1}),
    *trt_bugs(
        "batch_norm-trt-batch-statistics",
        "The converter uses the stored statistics where Paddle uses the batch's.",
        {
            "mismatch": lambda case: (
                _converts(case) and not _misses_channels(case) and uses_batch_statistics(case)
            )
        },
    ),
]

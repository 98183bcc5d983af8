"""Paddle-TRT's known bugs in the non-maximum suppressions.

The layout of Out is not among them. An nms_eta above 1 is how a model asks for TensorRT's plugin,
which gives each image keep_top_k rows, best first, and fills them up with class -1.
"""

import math

import trt_ut as t

from ..bugs import trt_bugs

_ALIGNMENT = 64  # the plugin starts each of its buffers at a multiple of this many floats


def _accepted(case: t.Case) -> bool:
    attrs = case.attrs
    limited = min(attrs["nms_top_k"], attrs["keep_top_k"]) >= 0
    return case.input("Scores").rank == 3 and attrs["nms_eta"] > 1 and limited


def _two_wildcards(case: t.Case) -> bool:
    return _accepted(case) and case.input("BBoxes").shape[:2] == (-1, -1)


def _builds(case: t.Case) -> bool:
    return _accepted(case) and not _two_wildcards(case)


def _dynamic_classes(case: t.Case) -> bool:
    return _builds(case) and case.input("Scores").shape[1] < 0


def _runs(case: t.Case) -> bool:
    return _builds(case) and not _dynamic_classes(case)


def _keeps_more_than_it_ranks(case: t.Case) -> bool:
    return _runs(case) and case.attrs["keep_top_k"] > case.attrs["nms_top_k"]


def _overruns_scores(case: t.Case) -> bool:
    """nms_top_k scores a class are sorted into a buffer with room for one a box. A single image
    survives that."""
    if not _runs(case) or _keeps_more_than_it_ranks(case):
        return False
    return any(
        len(scores) > 1
        and math.prod(scores.shape[:2]) * case.attrs["nms_top_k"]
        > math.ceil(scores.size / _ALIGNMENT) * _ALIGNMENT
        for scores in case.input("Scores").arrays
    )


def nms_trt_bugs(op: str) -> list[t.KnownBug]:
    return [
        *trt_bugs(
            f"{op}-trt-keep-top-k",
            "The teller accepts a keep_top_k above nms_top_k, for which the plugin writes nothing.",
            {"mismatch": _keeps_more_than_it_ranks},
        ),
        *trt_bugs(
            f"{op}-trt-few-boxes",
            "An nms_top_k above the number of boxes overruns the plugin's buffers in a batch.",
            {"mismatch": _overruns_scores},
        ),
    ]

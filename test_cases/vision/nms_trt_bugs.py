"""Paddle-TRT's known bugs in the non-maximum suppressions.

The layout of Out is not among them. An nms_eta above 1 is how a model asks for TensorRT's plugin,
which gives each image keep_top_k rows, best first, and fills them up with class -1.
"""

import trt_ut as t

from ..bugs import trt_bugs


def _accepted(case: t.Case) -> bool:
    attrs = case.attrs
    limited = min(attrs["nms_top_k"], attrs["keep_top_k"]) >= 0
    return case.input("Scores").rank == 3 and attrs["nms_eta"] > 1 and limited


def _two_wildcards(case: t.Case) -> bool:
    return _accepted(case) and case.input("BBoxes").shape[:2] == (-1, -1)


def _builds(case: t.Case) -> bool:
    return _accepted(case) and not _two_wildcards(case)


def _keeps_more_than_it_ranks(case: t.Case) -> bool:
    return _builds(case) and case.attrs["keep_top_k"] > case.attrs["nms_top_k"]


def nms_trt_bugs(op: str) -> list[t.KnownBug]:
    return [
        *trt_bugs(
            f"{op}-trt-two-wildcards",
            "A dynamic batch and a dynamic number of boxes both enter a reshape as -1.",
            {"crash": _two_wildcards},
        ),
        *trt_bugs(
            f"{op}-trt-dynamic-classes",
            "A dynamic number of classes reaches the plugin as -1, and no output is written.",
            {"mismatch": lambda case: _builds(case) and case.input("Scores").shape[1] < 0},
        ),
    ]


KEEP_TOP_K_BUGS = trt_bugs(
    "multiclass_nms-trt-keep-top-k",
    "The teller accepts a keep_top_k above nms_top_k, for which the plugin writes no output.",
    {"mismatch": _keeps_more_than_it_ranks},
)
INDEX_BUGS = trt_bugs(
    "multiclass_nms3-trt-index",
    "Index is a placeholder of one element, read from freed memory, even if the model uses it.",
    {"mismatch": lambda case: _builds(case) and case.op.outputs["Index"][0] in case.outputs},
)

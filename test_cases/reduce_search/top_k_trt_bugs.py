"""Paddle-TRT's known bugs in top_k and top_k_v2, which share a converter."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed
from ..unary.exports import has_integers
from .top_k_layer import EARLY_AXIS, FOLDED_DIMS, folds_leading_dims, has_early_axis


def _keeps_batch(case: t.Case) -> bool:
    rank = case.input("X").rank
    return rank > 1 and case.attrs.get("axis", -1) % rank != 0


def _converts(case: t.Case) -> bool:
    """In static mode the teller declines every op that is fed a vector, as K is."""
    static = _keeps_batch(case) and not fed(case, "K")
    return case.attrs.get("sorted", True) and (case.input("X").rank > 0 if case.dynamic else static)


def _k_tensor_matters(case: t.Case) -> bool:
    given = _converts(case) and case.has("K")
    return given and bool((case.input("K").values != case.attrs["k"]).any())


def _loses_digits(case: t.Case) -> bool:
    if not (_converts(case) and has_integers(case) and case.op.outputs["Out"][0] in case.outputs):
        return False
    axis, k = case.attrs["axis"], case.attrs["k"]
    picked = np.arange(-k, 0) if case.attrs["largest"] else np.arange(k)
    kept = (np.sort(x, axis).take(picked, axis) for x in case.input("X").arrays)
    return any((x.astype(np.float32).astype(x.dtype) != x).any() for x in kept)


def _k_tensor_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-k-tensor",
        "The converter ignores the K tensor and reads the attribute.",
        {"mismatch": _k_tensor_matters},
    )


def _large_k_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-large-k",
        "The teller accepts a k above 3840, the most that TensorRT's top-k layer takes.",
        {"crash": lambda case: _converts(case) and case.attrs["k"] > 3840},
    )


TOP_K = [*_k_tensor_bugs("top_k"), *_large_k_bugs("top_k")]
TOP_K_V2 = [
    *_k_tensor_bugs("top_k_v2"),
    *_large_k_bugs("top_k_v2"),
    *trt_bugs(
        "top_k_v2-trt-early-axis",
        EARLY_AXIS,
        {"crash": lambda case: _converts(case) and has_early_axis(case)},
    ),
    *trt_bugs(
        "top_k_v2-trt-folded-dims",
        FOLDED_DIMS,
        {"mismatch": lambda case: _converts(case) and folds_leading_dims(case)},
    ),
    *trt_bugs(
        "top_k_v2-trt-large-integers",
        "The converter selects among integers as float32.",
        {"mismatch": _loses_digits},
    ),
]

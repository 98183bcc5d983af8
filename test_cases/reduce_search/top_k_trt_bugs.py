"""Paddle-TRT's known bugs in top_k_v2."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..unary.exports import has_integers


def _keeps_batch(case: t.Case) -> bool:
    rank = case.input("X").rank
    return rank > 1 and case.attrs["axis"] % rank != 0


def _converts(case: t.Case) -> bool:
    return case.attrs["sorted"] and (
        case.input("X").rank > 0 if case.dynamic else _keeps_batch(case)
    )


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


def _casts_unknown_dim(case: t.Case) -> bool:
    """The op is declined when unsorted, so its indices are an input of the cast's engine."""
    cast_alone = not case.attrs["sorted"] and case.ops[-1].type == "cast"
    return not case.dynamic and cast_alone and case.has("K") and _keeps_batch(case)


TOP_K_V2 = [
    *trt_bugs(
        "top_k_v2-trt-k-tensor",
        "The converter ignores the K tensor and reads the attribute.",
        {"mismatch": _k_tensor_matters},
    ),
    *trt_bugs(
        "top_k_v2-trt-large-integers",
        "The converter selects among integers as float32.",
        {"mismatch": _loses_digits},
    ),
    *trt_bugs(
        "top_k_v2-trt-static-unknown-dim",
        "In static mode the teller accepts the next op, whose input has a dim that K decides.",
        {"build-error": _casts_unknown_dim},
    ),
]

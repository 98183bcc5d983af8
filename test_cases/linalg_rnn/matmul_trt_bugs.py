"""Paddle-TRT's known bugs in matmul and matmul_v2, which share a converter."""

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import is_quantized


def _pairs_vector_with_batch(case: t.Case, *, int8: bool = False) -> bool:
    low, high = sorted(case.input(slot).rank for slot in "XY")
    return case.dynamic and low == 1 and high > 2 and is_quantized(case) == int8


def _is_dot(case: t.Case) -> bool:
    """The converter ignores a vector's transpose flag, so any two vectors give a scalar."""
    return case.dynamic and all(case.input(slot).rank == 1 for slot in "XY")


def _applies_alpha(case: t.Case) -> bool:
    return not 0.999 <= case.attrs.get("alpha", 1) <= 1.001


def _drops_alpha(case: t.Case) -> bool:
    """Only fp32's tolerance is fine enough to show it."""
    dropped = case.attrs["alpha"] != 1 and not _applies_alpha(case)
    return dropped and case.precision == "fp32" and not _pairs_vector_with_batch(case)


def _quantizes_scalar(case: t.Case) -> bool:
    return _is_dot(case) and is_quantized(case) and not _applies_alpha(case)


def _overflows_before_alpha(case: t.Case) -> bool:
    """Only huge cases have such products. With float32 inputs, TensorRT has kept them in float."""
    half = case.value_mix == "huge" and case.input("X").dtype == "float16"
    return half and case.dynamic and _applies_alpha(case) and not _is_dot(case)


MATMUL = [
    *trt_bugs(
        "matmul-trt-quantized-scalar",
        "A scalar reaches TensorRT's quantize layer, which needs at least one dim.",
        {"build-error": _quantizes_scalar},
    ),
    *trt_bugs(
        "matmul-trt-scaled-dot",
        "alpha's shape is concatenated from the result's dims, of which a scalar has none.",
        {"crash": lambda case: _is_dot(case) and _applies_alpha(case)},
    ),
    *trt_bugs(
        "matmul-trt-alpha-near-1",
        "An alpha between 0.999 and 1.001 is taken for 1.",
        {"mismatch": _drops_alpha},
    ),
    *trt_bugs(
        "matmul-trt-half-overflow",
        "alpha is applied by a later layer, and the product overflows half before it.",
        {"mismatch": _overflows_before_alpha},
    ),
]
MATMUL_V2 = trt_bugs(
    "matmul_v2-trt-vector-and-batch",
    "A vector is not given the other operand's batch dims, which TensorRT needs.",
    {
        "crash": _pairs_vector_with_batch,
        "build-error": lambda case: _pairs_vector_with_batch(case, int8=True),
    },
)

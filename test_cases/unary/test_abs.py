import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from .exports import has_integers
from .pointwise import NUMBERS, PointwiseTest


def _loses_digits(case: t.Case) -> bool:
    values = case.input("X").values
    with np.errstate(over="ignore"):
        floats = values.astype(np.float32 if case.precision == "fp32" else np.float16)
    return has_integers(case) and bool((floats.astype(np.float64) != values).any())


class TestAbs(PointwiseTest):
    op = "abs"
    non_finite_cases = True
    dtypes = NUMBERS
    known_bugs = trt_bugs(
        "abs-trt-large-integers",
        "The converter casts integers to the engine's float type and back.",
        {"mismatch": _loses_digits},
    )

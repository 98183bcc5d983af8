import math
from typing import Any

import numpy as np

from ..bugs import export_bugs
from ..unary.exports import tells_apart
from ..unary.pointwise import PointwiseTest


def _with_tanh(x: Any) -> Any:
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def _with_erf(x: Any) -> Any:
    return x / 2 * (1 + np.vectorize(math.erf)(x / math.sqrt(2)))


class TestGelu(PointwiseTest):
    op = "gelu"
    huge_cases = True
    attributes = {"approximate": (False, True)}
    known_bugs = export_bugs(
        "gelu-approximate",
        "The export ignores approximate.",
        {
            "mismatch": lambda case: (
                case.attrs["approximate"] and tells_apart(case, _with_tanh, _with_erf)
            )
        },
    )

import numpy as np

from ..bugs import runtime_bugs
from .pointwise import PointwiseTest


class TestErf(PointwiseTest):
    op = "erf"
    non_finite_cases = True
    known_bugs = runtime_bugs(
        "erf-nan",
        "Before 1.27, ONNX Runtime's Erf gives 1 for NaN.",
        {"<1.27": ("mismatch", lambda case: np.isnan(case.input("X").values).any())},
    )

import trt_ut as t

from ..bugs import export_bugs
from .exports import has_integers
from .pointwise import NUMBERS, ByPrecision, PointwiseTest


class TestExp(PointwiseTest):
    op = "exp"
    dtypes = NUMBERS
    values = ByPrecision(single=t.Values(high=85), half=t.Values(high=11))
    known_bugs = export_bugs(
        "exp-integers",
        "Integers reach an ONNX op that takes only floats.",
        {"build-error": has_integers},
    )

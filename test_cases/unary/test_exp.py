import trt_ut as t

from .exports import export_bug, has_integers
from .pointwise import NUMBERS, ByPrecision, PointwiseTest


class TestExp(PointwiseTest):
    op = "exp"
    dtypes = NUMBERS
    values = ByPrecision(single=t.Values(high=85), half=t.Values(high=11))
    known_bugs = export_bug(
        "exp-integers",
        has_integers,
        "Integers reach an ONNX op that takes only floats.",
        "build-error",
    )

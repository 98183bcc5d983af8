import trt_ut as t

from ..bugs import export_bugs
from .exports import has_integers
from .pointwise import NUMBERS, ByPrecision, PointwiseTest


class TestLog(PointwiseTest):
    op = "log"
    dtypes = NUMBERS
    values = ByPrecision(single=t.Values(low=2**-24), half=t.Values(low=2**-14))
    no_effect = {"negative values": "They lie outside the domain."}
    known_bugs = export_bugs(
        "log-integers",
        "Integers reach an ONNX op that takes only floats.",
        {"build-error": has_integers},
    )

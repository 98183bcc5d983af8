import trt_ut as t

from ..bugs import trt_bugs
from ..causes import PLUGIN_PADDING
from .conv import ConvTest
from .converted import fed, static_int8_bugs


def _plugin_aborts(case: t.Case) -> bool:
    generic = case.dynamic and case.precision != "int8" and fed(case, "Filter")
    return generic and len(case.attrs["paddings"]) == 4


class TestConv2d(ConvTest):
    op = "conv2d"
    quantized = {"Input": None, "Filter": 0}
    known_bugs = [
        *static_int8_bugs(op),
        *trt_bugs(
            "conv2d-trt-generic-plugin",
            PLUGIN_PADDING,
            {"crash": _plugin_aborts},
        ),
    ]

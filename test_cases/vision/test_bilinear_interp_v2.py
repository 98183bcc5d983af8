from .interpolate import InterpolateTest
from .interpolate_bugs import bilinear_bugs
from .interpolate_trt_bugs import BILINEAR_V2


class TestBilinearInterpV2(InterpolateTest):
    op = "bilinear_interp_v2"
    methods = (*["bilinear"] * 29, "nearest")
    forms = (*InterpolateTest.forms, "OutSize", "Scale")
    no_effect = {"out_d": "Bilinear interpolation takes images, which have no depth."}
    known_bugs = [*bilinear_bugs(op), *BILINEAR_V2]

from .interpolate import InterpolateTest


class TestBilinearInterpV2(InterpolateTest):
    op = "bilinear_interp_v2"
    methods = (*["bilinear"] * 29, "nearest")
    forms = (*InterpolateTest.forms, "OutSize", "Scale")
    no_effect = {"out_d": "Bilinear interpolation takes images, which have no depth."}

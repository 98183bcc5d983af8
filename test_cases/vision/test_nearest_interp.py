from .interpolate import InterpolateTest


class TestNearestInterp(InterpolateTest):
    op = "nearest_interp"
    empty_cases = True
    non_finite_cases = True
    one_scale = True
    aligned_one_in = 15
    no_effect = {
        "align_mode": "Only linear interpolation reads it.",
        "out_d": "This version picks nearest neighbours in images only, which have no depth.",
        "use_mkldnn": "It chooses between kernels that compute the same.",
    }

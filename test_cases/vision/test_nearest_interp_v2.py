from hypothesis import strategies as st

from ..versions import PADDLE_2
from .interpolate import InterpolateTest


class TestNearestInterpV2(InterpolateTest):
    op = "nearest_interp_v2"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    ranks = (*[4] * 44, 5)
    forms = (*InterpolateTest.forms, "SizeTensor")
    dtypes = st.sampled_from((*["float32"] * 90, "int32", "int32", "int64", "float64"))
    no_effect = {"align_mode": "Only linear interpolation reads it."}

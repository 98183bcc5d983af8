import trt_ut as t

from .draws import ONEDNN
from .reshape import Reshape


class TestReshape(Reshape):
    op = "reshape"
    non_finite_cases = True
    dtypes = t.NUMERIC
    no_effect = {"use_mkldnn": ONEDNN}

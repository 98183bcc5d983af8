import trt_ut as t

from .draws import ONEDNN
from .reshape import Reshape


class TestReshape(Reshape):
    op = "reshape"
    dtypes = t.NUMERIC
    no_effect = {"use_mkldnn": ONEDNN}

from .draws import ONEDNN
from .reshape import Reshape


class TestReshape2(Reshape):
    op = "reshape2"
    non_finite_cases = True
    no_effect = dict.fromkeys(("use_mkldnn", "use_quantizer", "mkldnn_data_type"), ONEDNN)

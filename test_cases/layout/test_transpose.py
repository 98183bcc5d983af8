from .draws import ONEDNN
from .transpose import Transpose


class TestTranspose(Transpose):
    op = "transpose"
    non_finite_cases = True
    no_effect = dict.fromkeys(("use_mkldnn", "data_format", "mkldnn_data_type"), ONEDNN)

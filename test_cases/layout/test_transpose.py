from .draws import ONEDNN
from .transpose import Transpose, static_bool_bugs


class TestTranspose(Transpose):
    op = "transpose"
    non_finite_cases = True
    known_bugs = static_bool_bugs(op)
    no_effect = dict.fromkeys(("use_mkldnn", "data_format", "mkldnn_data_type"), ONEDNN)

import trt_ut as t

from ..bugs import trt_bugs
from .draws import ONEDNN
from .operands import items
from .reshape import Reshape, scalar_item_bugs


def _reshapes_bool_at_run_time(case: t.Case) -> bool:
    shape = items(case, "ShapeTensor") or items(case, "Shape")
    fed_ranks = {item.rank for item in shape if not item.weight}
    return case.dynamic and case.input("X").dtype == "bool" and fed_ranks == {1}


class TestReshape2(Reshape):
    op = "reshape2"
    non_finite_cases = True
    no_effect = dict.fromkeys(("use_mkldnn", "use_quantizer", "mkldnn_data_type"), ONEDNN)
    known_bugs = [
        *scalar_item_bugs(op),
        *trt_bugs(
            "reshape2-trt-bool",
            "The teller accepts bool, which TensorRT cannot reshape to a shape given at run time.",
            {"crash": _reshapes_bool_at_run_time},
        ),
    ]

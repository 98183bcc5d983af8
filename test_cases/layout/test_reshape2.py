import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from .draws import ONEDNN
from .operands import items
from .reshape import Reshape, scalar_item_bugs


def _reshapes_bool_at_run_time(case: t.Case) -> bool:
    shape = items(case, "ShapeTensor") or items(case, "Shape")
    fed_ranks = {item.rank for item in shape if not item.weight}
    return case.dynamic and case.input("X").dtype == "bool" and fed_ranks == {1}


def _lists_one_scalar(case: t.Case) -> bool:
    return len(case.op.inputs.get("ShapeTensor", ())) == 1 and not case.input("ShapeTensor").rank


class TestReshape2(Reshape):
    op = "reshape2"
    no_effect = dict.fromkeys(("use_mkldnn", "use_quantizer", "mkldnn_data_type"), ONEDNN)
    known_bugs = [
        *export_bugs(
            "reshape2-lone-scalar",
            "Paddle2ONNX makes the scalars in a list of tensors rank 1 only if there are several.",
            {"build-error": _lists_one_scalar},
        ),
        *scalar_item_bugs(op),
        *trt_bugs(
            "reshape2-trt-bool",
            "The teller accepts bool, which TensorRT cannot reshape to a shape given at run time.",
            {"crash": _reshapes_bool_at_run_time},
        ),
    ]

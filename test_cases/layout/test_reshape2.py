import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from .draws import ONEDNN
from .reshape import Reshape


def _fed_shape_ranks(case: t.Case) -> list[int]:
    """The ranks of the inputs that give the shape. A weight enters the network with rank 1."""
    slot = "ShapeTensor" if case.has("ShapeTensor") else "Shape"
    items = [case.input(slot, i) for i in range(len(case.op.inputs.get(slot, ())))]
    return [item.rank for item in items if case.dynamic and not item.weight]


def _reshapes_bool_at_run_time(case: t.Case) -> bool:
    return case.input("X").dtype == "bool" and set(_fed_shape_ranks(case)) == {1}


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
        *trt_bugs(
            "reshape2-trt-scalar-items",
            "Scalars in a list of tensors reach TensorRT's concatenation "
            "without being made rank 1.",
            {"build-error": lambda case: 0 in _fed_shape_ranks(case)},
        ),
        *trt_bugs(
            "reshape2-trt-bool",
            "The teller accepts bool, which TensorRT cannot reshape to a shape given at run time.",
            {"crash": _reshapes_bool_at_run_time},
        ),
    ]

import trt_ut as t

from ..dtypes import CODES
from ..layout.draws import list_argument, small_shape
from ..sizes import any_rank
from .fill import PLACEMENT, combined, fill_value


class TestFillConstant(t.TrtLayerAutoScanTest):
    op = "fill_constant"
    no_effect = {"force_cpu": PLACEMENT, "place_type": PLACEMENT}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice(
            *("float32", "float32", "float32", "int32", "int64") * 8, "float64", "bool"
        )
        form = draw.choice(*["attribute"] * 80, "tensor", "list")
        tensor_value, op = draw.flag(60), draw.choice("elementwise_mul", "elementwise_add")
        dims = small_shape(draw, draw.choice(2, 1, 2, 3, 3, 4, 0))
        shape = tuple(dim.opt if form == "attribute" else dim for dim in dims)
        names = ("shape", "ShapeTensor", "ShapeTensorList")
        held = draw.choice(dtype, dtype, "int32", "float32") if tensor_value else dtype
        value = t.TensorConfig((1,), held, t.Values(large=60), keep_dtype=True)
        program = self.program(
            ValueTensor=any_rank(draw, value) if tensor_value else None,
            **list_argument(draw, form, names, shape, [-1] * len(shape) * (form == "list")),
            **fill_value(draw, dtype),
            dtype=CODES[dtype],
            force_cpu=draw.flag(8),
        )
        # An operand of the same shape would hide a constant that is too small, by broadcasting.
        return combined(
            program, op, (*shape[:-1], 1) if shape and not draw.flag(4) else shape, dtype
        )

    def must_convert(self, case: t.Case) -> bool:
        plain = case.attrs["dtype"] in (CODES["float32"], CODES["int32"])
        return case.dynamic and plain and not case.op.input_names

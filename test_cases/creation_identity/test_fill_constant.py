import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..dtypes import CODES
from ..layout.draws import list_argument, small_shape
from ..sizes import any_rank
from .fill import PLACEMENT, combined, fill_value


def _shape_from_tensor(case: t.Case) -> bool:
    return case.has("ShapeTensor") or case.has("ShapeTensorList")


def _value_is_overridden(case: t.Case) -> bool:
    """Whether a float32 result with a tensor for its shape must not depend on `value`."""
    if case.attrs["dtype"] != CODES["float32"] or not _shape_from_tensor(case):
        return False
    if case.has("ShapeTensor") and case.input("ShapeTensor").weight:  # exported as a plain shape
        return False
    value = case.attrs["value"]
    meant = 0.0 if case.has("ValueTensor") else float(case.attrs["str_value"] or value)
    if case.precision != "fp32":
        return bool(abs(meant - value) > 1e-5)  # anything smaller is within half's atol
    # A difference of 1e-7 shows only in a product.
    return bool(abs(meant - value) > (0 if case.ops[-1].type == "elementwise_mul" else 1e-6))


def _value_needs_a_cast(case: t.Case) -> bool:
    return case.has("ValueTensor") and CODES[case.input("ValueTensor").dtype] != case.attrs["dtype"]


def _folds_to_batched_weight(case: t.Case) -> bool:
    """Whether constant folding gives a static elementwise op a weight with a batch above 1."""
    if case.dynamic or _shape_from_tensor(case) or case.has("ValueTensor"):
        return False
    shape = case.attrs["shape"]
    return case.ops[-1].type.startswith("elementwise") and len(shape) > 1 and shape[0] > 1


class TestFillConstant(t.TrtLayerAutoScanTest):
    op = "fill_constant"
    known_bugs = [
        *export_bugs(
            "fill_constant-overridden-value",
            "With a shape tensor, Paddle2ONNX fills float32 with `value` even if it is overridden.",
            {"mismatch": _value_is_overridden},
        ),
        *export_bugs(
            "fill_constant-uncast-value",
            "Paddle2ONNX does not cast a ValueTensor to `dtype`.",
            {"build-error": _value_needs_a_cast},
        ),
        *export_bugs(
            "fill_constant-bool-value",
            "Paddle2ONNX spreads a ValueTensor with Add, which takes no bool.",
            {"build-error": lambda c: c.has("ValueTensor") and c.attrs["dtype"] == CODES["bool"]},
        ),
        *trt_bugs(
            "fill_constant-trt-static-batch",
            "In static mode the teller accepts a weight with a batch dim, "
            "which the converter refuses.",
            {"build-error": _folds_to_batched_weight},
        ),
    ]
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

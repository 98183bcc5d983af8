"""Known bugs of the transposed convolutions on the ONNX route."""

import trt_ut as t

from ..bugs import export_bugs
from .transposed import same_padding


def _differs(case: t.Case) -> bool:
    """Whether ONNX's output has another size or origin than Paddle's, along any axis."""
    attrs, kernel = case.attrs, case.input("Filter").arrays[0].shape[2:]
    same, paddings = attrs["padding_algorithm"] == "SAME", attrs["paddings"]
    for x in case.input("Input").arrays:
        for axis, size in enumerate(x.shape[2:]):
            stride, extra = attrs["strides"][axis], (attrs["output_padding"] or [0, 0])[axis]
            reach = (kernel[axis] - 1) * attrs["dilations"][axis] + 1
            cut = sum(paddings[2 * axis : 2 * axis + 2]) if paddings[2:] else 2 * paddings[axis]
            cut = onnx_cut = cut if attrs["padding_algorithm"] == "EXPLICIT" else 0
            if same:
                cut = same_padding(size, kernel[axis], stride)
                onnx_cut = max(reach + extra - stride, 0)
                if reach != kernel[axis] or cut // 2 != onnx_cut // 2:
                    return True
            full = (size - 1) * stride + reach + extra
            if full - onnx_cut != (attrs["output_size"] or [full - cut] * 2)[axis]:
                return True
    return False


def transposed_bugs(op: str) -> list[t.KnownBug]:
    def when(case: t.Case, same: bool) -> bool:
        return (
            case.attrs["data_format"] == "NCHW"
            and (case.attrs["padding_algorithm"] == "SAME") == same
            and _differs(case)
        )

    return [
        *export_bugs(
            f"{op}-same",
            "SAME becomes ONNX's SAME_UPPER, which pads a transposed convolution by another rule.",
            {"mismatch": lambda case: when(case, same=True)},
        ),
        *export_bugs(
            f"{op}-output-size",
            "Paddle2ONNX ignores output_size.",
            {"mismatch": lambda case: when(case, same=False)},
        ),
    ]

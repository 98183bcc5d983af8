"""Paddle-TRT's known bugs in the convolutions."""

import trt_ut as t

from ..bugs import trt_bugs
from .converted import fed
from .transposed import same_padding


def _same(case: t.Case) -> bool:
    return bool(case.attrs["padding_algorithm"] == "SAME")


def _channels_last(case: t.Case) -> bool:
    return bool(case.attrs["data_format"].endswith("C"))


def _accepted(case: t.Case) -> bool:
    """Whether the op reaches its own converter."""
    transposed = case.op.type.endswith("transpose")
    if transposed and max(case.attrs["dilations"]) > 1:
        return False
    if case.input("Input").rank == 4:
        return not fed(case, "Filter") and not _channels_last(case)
    static_same = transposed and _same(case) and not case.dynamic
    return len(case.attrs["paddings"]) == 3 and not static_same


def _negative_padding(case: t.Case) -> bool:
    if not _accepted(case) or fed(case, "Filter"):
        return False
    paddings, spatial = case.attrs["paddings"], case.input("Input").rank - 2
    trailing = paddings[1::2] if len(paddings) > spatial else paddings
    if spatial == 2 and case.attrs["padding_algorithm"] == "VALID":
        trailing = [0, 0]
    extra = case.attrs.get("output_padding") or [0] * spatial
    return any(more > pad for more, pad in zip(extra, trailing, strict=True))


def _converts(case: t.Case) -> bool:
    return _accepted(case) and not fed(case, "Filter") and not _negative_padding(case)


def _runs(case: t.Case) -> bool:
    return _converts(case) and not _channels_last(case)


def _wrong_channels(case: t.Case) -> bool:
    shape = case.input("Input").shape
    return _converts(case) and _channels_last(case) and shape[1] != shape[-1]


def _same_dilated(case: t.Case) -> bool:
    axes = zip(case.input("Filter").shape[2:], case.attrs["dilations"], strict=True)
    return _runs(case) and _same(case) and any(min(axis) > 1 for axis in axes)


def _same_differs(case: t.Case) -> bool:
    """Whether TensorRT's output has another size or origin than Paddle's, along any axis."""
    if not (_runs(case) and _same(case)):
        return False
    attrs, kernels = case.attrs, case.input("Filter").shape[2:]
    for x in case.input("Input").arrays:
        for axis, size in enumerate(x.shape[2:]):
            kernel, stride = kernels[axis], attrs["strides"][axis]
            full, cut = (size - 1) * stride + kernel, same_padding(size, kernel, stride)
            right = full - cut + (attrs["output_padding"] or [0] * 3)[axis]
            right = (attrs["output_size"] or [right] * 3)[axis]
            trt_cut = max(kernel - stride, 0)
            if (full - trt_cut, trt_cut // 2) != (right, cut // 2):
                return True
    return False


def _valid_padded(case: t.Case) -> bool:
    attrs = case.attrs
    return _runs(case) and attrs["padding_algorithm"] == "VALID" and any(attrs["paddings"])


def _output_size_matters(case: t.Case) -> bool:
    attrs, sizes = case.attrs, case.input("Input").shape[2:]
    if not _runs(case) or _same(case) or (len(sizes) == 3 and _valid_padded(case)):
        return False
    kernels, pads = case.input("Filter").shape[2:], attrs["paddings"]
    ends = pads if len(pads) > len(sizes) else [pad for pad in pads for _ in range(2)]
    ends = [] if attrs["padding_algorithm"] == "VALID" else ends
    return any(
        out != (sizes[i] - 1) * attrs["strides"][i] + kernels[i] - sum(ends[2 * i : 2 * i + 2])
        for i, out in enumerate(attrs["output_size"])
    )


def _channels_last_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-channels-last",
        "The 3-D convolutions' converter ignores data_format, and takes dim 1 for channels.",
        {"crash": _wrong_channels},
    )


def _transposed_bugs(op: str) -> list[t.KnownBug]:
    return [
        *trt_bugs(
            f"{op}-trt-output-padding",
            "output_padding is taken off the trailing padding, and a negative result throws.",
            {"build-error": _negative_padding},
        ),
        *trt_bugs(
            f"{op}-trt-same",
            "SAME becomes kSAME_UPPER, which pads a transposed convolution by another rule.",
            {"mismatch": _same_differs},
        ),
        *trt_bugs(
            f"{op}-trt-output-size",
            "The converter ignores output_size.",
            {"mismatch": _output_size_matters},
        ),
    ]


CONV3D = [
    *_channels_last_bugs("conv3d"),
    *trt_bugs(
        "conv3d-trt-same-dilated",
        "With SAME, Paddle resets dilations to 1 and the converter keeps them.",
        {"mismatch": _same_dilated},
    ),
]
CONV2D_TRANSPOSE = _transposed_bugs("conv2d_transpose")
DEPTHWISE_CONV2D_TRANSPOSE = _transposed_bugs("depthwise_conv2d_transpose")
CONV3D_TRANSPOSE = [
    *_channels_last_bugs("conv3d_transpose"),
    *_transposed_bugs("conv3d_transpose"),
    *trt_bugs(
        "conv3d_transpose-trt-valid",
        "The 3-D convolutions' converter applies paddings even with VALID.",
        {"mismatch": _valid_padded},
    ),
]

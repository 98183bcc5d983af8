"""Known bugs of the poolings on the ONNX route, found by comparing each axis's windows."""

from collections.abc import Iterator

import trt_ut as t

from ..bugs import export_bugs, runtime_bugs

Window = tuple[int, int, int]  # start, end, and what a mean divides by


def _axes(case: t.Case) -> Iterator[tuple[int, int]]:
    """Each spatial axis with each size that it takes."""
    if not case.attrs["data_format"].endswith("C"):
        for x in case.input("X").arrays:
            yield from enumerate(x.shape[2:])


def _attribute_pads(case: t.Case, axis: int) -> tuple[int, int]:
    pads = case.attrs["paddings"]
    both_ends = len(pads) > len(case.attrs["ksize"])
    return (pads[2 * axis], pads[2 * axis + 1]) if both_ends else (pads[axis], pads[axis])


def _same_need(size: int, kernel: int, stride: int) -> int:
    return (size - 1) // stride * stride + kernel - size


def _slide(
    case: t.Case, size: int, kernel: int, stride: int, pads: tuple[int, int], onnx: bool
) -> list[Window]:
    attrs = case.attrs
    if attrs["padding_algorithm"] != "EXPLICIT":
        need = _same_need(size, kernel, stride) if attrs["padding_algorithm"] == "SAME" else 0
        need = need if onnx else max(need, 0)
        pads = (int(need / 2), need - int(need / 2))
    room = size + sum(pads) - kernel + (stride - 1) * attrs["ceil_mode"]
    windows = []
    for step in range(int(room / stride) + 1):
        start = step * stride - pads[0]
        low, high = max(start, 0), min(start + kernel, size)
        counted = min(start + kernel, size + pads[onnx]) - start
        if onnx and not attrs["ceil_mode"]:
            counted = kernel
        counts_padding = attrs["pooling_type"] == "avg" and not attrs["exclusive"]
        windows.append((low, high, counted if counts_padding else high - low))
    return windows


def _exported_kernel(case: t.Case, axis: int) -> int:
    """Paddle2ONNX cuts a window down to a fixed size; pool3d's counts the leading padding only."""
    size, pads = case.input("X").shape[2 + axis], _attribute_pads(case, axis)
    kernel: int = case.attrs["ksize"][axis]
    padded = size + (sum(pads) if case.op.type == "pool2d" else pads[0])
    return min(kernel, padded) if size > 0 else kernel


def _slides(case: t.Case) -> bool:
    return not (case.attrs["global_pooling"] or case.attrs["adaptive"])


def _pads_explicitly(case: t.Case) -> bool:
    """Whether Paddle2ONNX puts a Pad before the pooling."""
    kernel = [_exported_kernel(case, axis) for axis in range(len(case.attrs["ksize"]))]
    return bool(max(kernel) <= max(case.attrs["paddings"]))


def _windows_differ(case: t.Case, axis: int, size: int) -> bool:
    stride, pads = case.attrs["strides"][axis], _attribute_pads(case, axis)
    right = _slide(case, size, case.attrs["ksize"][axis], stride, pads, onnx=False)
    return right != _slide(case, size, _exported_kernel(case, axis), stride, pads, onnx=True)


def _negative_padding(case: t.Case, at_least: int = 1) -> bool:
    return (
        _slides(case)
        and case.attrs["padding_algorithm"] == "SAME"
        and any(
            _same_need(size, _exported_kernel(case, axis), case.attrs["strides"][axis]) <= -at_least
            for axis, size in _axes(case)
        )
    )


def _windows_shift(case: t.Case) -> bool:
    """Half of a negative padding goes in front, and half of -1 is 0."""
    return _negative_padding(case, at_least=2)


def _window_cut(case: t.Case) -> bool:
    return _slides(case) and any(
        _exported_kernel(case, axis) < case.attrs["ksize"][axis]
        and (_windows_differ(case, axis, size) or _pads_explicitly(case))
        for axis, size in _axes(case)
    )


def _cut_to_padding(case: t.Case) -> bool:
    return (
        _slides(case)
        and case.attrs["padding_algorithm"] == "EXPLICIT"
        and not _pads_explicitly(case)
        and any(
            _exported_kernel(case, axis) <= max(_attribute_pads(case, axis))
            for axis, _ in _axes(case)
        )
    )


def _divisor(case: t.Case) -> bool:
    """A SAME padding of -1 moves no window, so another axis's padding can still show this."""
    return (
        _slides(case)
        and not _windows_shift(case)
        and not _window_cut(case)
        and any(_windows_differ(case, axis, size) for axis, size in _axes(case))
    )


def _counts_overhang(case: t.Case) -> bool:
    """Whether a mean that counts padding has a window that rounding up took past the padding."""
    attrs = case.attrs
    if attrs["pooling_type"] != "avg" or attrs["exclusive"] or not attrs["ceil_mode"]:
        return False
    if not _slides(case):
        return False
    for axis, size in _axes(case):
        kernel, pads = _exported_kernel(case, axis), _attribute_pads(case, axis)
        windows = _slide(case, size, kernel, attrs["strides"][axis], pads, onnx=True)
        if any(counted < kernel for _, _, counted in windows):
            return True
    return False


def _adaptive_axes(case: t.Case) -> Iterator[tuple[int, int]]:
    """The size and the number of windows of each axis that is exported as a kernel and stride."""
    attrs = case.attrs
    adapts = attrs["adaptive"] and not attrs["global_pooling"] and max(attrs["ksize"]) > 1
    if adapts and -1 not in case.input("X").shape[2:]:
        for axis, size in _axes(case):
            yield size, attrs["ksize"][axis]


def _zero_stride(case: t.Case) -> bool:
    return any(size < count for size, count in _adaptive_axes(case))


def _uneven_windows(case: t.Case) -> bool:
    if _zero_stride(case):
        return False
    for size, count in _adaptive_axes(case):
        stride = size // count
        kernel = size - (count - 1) * stride
        right = [(i * size // count, -(-(i + 1) * size // count)) for i in range(count)]
        if right != [w[:2] for w in _slide(case, size, kernel, stride, (0, 0), True)]:
            return True
    return False


_ADAPTIVE = "Adaptive windows of unequal size or spacing are exported as one kernel and stride."
_CUT = "Paddle2ONNX cuts down a window that is larger than the input."
POOL3D_BUGS = export_bugs("pool3d-cut-to-padding", _CUT, {"build-error": _cut_to_padding})


def pool_bugs(op: str) -> list[t.KnownBug]:
    return [
        *export_bugs(
            f"{op}-global-adaptive",
            "With global_pooling and adaptive, Paddle keeps the size and the export pools it all.",
            {
                "mismatch": lambda case: (
                    case.attrs["global_pooling"]
                    and case.attrs["adaptive"]
                    and any(size > 1 for _, size in _axes(case))
                )
            },
        ),
        *export_bugs(f"{op}-adaptive-mismatch", _ADAPTIVE, {"mismatch": _uneven_windows}),
        *runtime_bugs(
            f"{op}-adaptive-build-error",
            _ADAPTIVE,
            {"<1.28": ("crash", _zero_stride), ">=1.28": ("build-error", _zero_stride)},
        ),
        *runtime_bugs(
            f"{op}-negative-same",
            "Where SAME leaves some input over, ONNX Runtime's padding comes out negative.",
            {"<1.30": ("mismatch", _windows_shift), ">=1.30": ("run-error", _negative_padding)},
        ),
        *runtime_bugs(
            f"{op}-ceil-divisor",
            "Before 1.29, ONNX Runtime's mean counts what ceil_mode adds beyond the padding.",
            {"<1.29": ("mismatch", _counts_overhang)},
        ),
        *export_bugs(f"{op}-window-cut", _CUT, {"mismatch": _window_cut}),
        *export_bugs(
            f"{op}-divisor",
            "A mean that counts padding divides by the whole window, where Paddle's stops short.",
            {"mismatch": _divisor},
        ),
    ]

"""Paddle-TRT's known bugs in the poolings."""

from collections.abc import Callable, Iterator

import trt_ut as t

from ..bugs import trt_bugs
from .converted import is_quantized
from .transposed import same_padding


def _accepted(case: t.Case) -> bool:
    """Whether the op reaches its converter. Around int8, only a dynamic engine builds."""
    return len(case.attrs["paddings"]) == 2 and (case.dynamic or not is_quantized(case))


def _slides(case: t.Case) -> bool:
    return _accepted(case) and not (case.attrs["global_pooling"] or case.attrs["adaptive"])


def _first_image_axis(case: t.Case) -> int:
    return 1 if case.attrs["data_format"].endswith("C") else 2


def _image(case: t.Case, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[_first_image_axis(case) :][: len(shape) - 2]


def _axes(case: t.Case, shape: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """Each spatial axis's size, window, stride and explicit padding, as the converter reads it."""
    attrs, count = case.attrs, len(shape) - 2
    explicit = attrs["padding_algorithm"] == "EXPLICIT"
    paddings = attrs["paddings"][:count] if explicit else [0] * count
    return zip(_image(case, shape), attrs["ksize"], attrs["strides"], paddings, strict=True)


def _appended_zeros(case: t.Case) -> list[int]:
    """How many zeros the converter puts after each spatial axis, ahead of the pooling layer."""
    attrs = case.attrs
    if not _slides(case) or attrs["padding_algorithm"] == "SAME":
        return [0, 0]
    axes = list(_axes(case, case.input("X").shape))
    if attrs["ceil_mode"]:
        if case.dynamic or _static_plugin_slides(case):
            return [0, 0]
        rooms = [(size + 2 * pad - kernel, stride) for size, kernel, stride, pad in axes]
        return [stride - 1 if room > 0 and room % stride else 0 for room, stride in rooms]
    zeros = [stride - 1 if size + 2 * pad < kernel else 0 for size, kernel, stride, pad in axes]
    # Each axis asks whether the other one's size is known.
    return zeros if any(zeros[axis] and axes[1 - axis][0] > 0 for axis in (0, 1)) else [0, 0]


def _static_plugin_slides(case: t.Case) -> bool:
    attrs = case.attrs
    uneven = any(k % s for k, s in zip(attrs["ksize"], attrs["strides"], strict=True))
    return bool(attrs["ceil_mode"] and uneven and not case.dynamic)


def _appended_zeros_show(case: t.Case) -> bool:
    """Either one more window fits, or the last one covers zeros in place of padding."""
    attrs, zeros = case.attrs, _appended_zeros(case)
    for x in case.input("X").arrays if any(zeros) else ():
        for axis, (size, kernel, stride, pad) in enumerate(_axes(case, x.shape)):
            if not zeros[axis]:
                continue
            room = size + 2 * pad - kernel
            last = max(room + (stride - 1) * attrs["ceil_mode"], 0) // stride
            if (room + zeros[axis]) // stride != last:
                return True
            start, along = last * stride - pad, _first_image_axis(case) + axis
            if attrs["pooling_type"] == "max":
                counted = (x.take(range(max(start, 0), size), along).max(along) < 0).any()
            else:
                counted = attrs["exclusive"]
            if start + kernel > size and counted:
                return True
    return False


def _divisor_differs(case: t.Case) -> bool:
    attrs, same = case.attrs, case.attrs["padding_algorithm"] == "SAME"
    if not _slides(case) or attrs["pooling_type"] != "avg" or attrs["exclusive"]:
        return False
    if _static_plugin_slides(case):
        return False
    # Paddle counts as much padding after the input as there is before it.
    return any(
        same_padding(size, kernel, stride) % 2
        if same
        else size + 2 * pad < kernel or (attrs["ceil_mode"] and (size + 2 * pad - kernel) % stride)
        for x in case.input("X").arrays
        for size, kernel, stride, pad in _axes(case, x.shape)
    )


def _global_adaptive(case: t.Case) -> bool:
    return (
        case.attrs["global_pooling"]
        and case.attrs["adaptive"]
        and any(max(x.shape[2:]) > 1 for x in case.input("X").arrays)
    )


def _volume_plugin(case: t.Case) -> bool:
    attrs = case.attrs
    return bool(not attrs["global_pooling"] and (attrs["adaptive"] or attrs["ceil_mode"]))


def _volume_channels_last(case: t.Case) -> bool:
    """Unless the op changes nothing, or the dynamic plugin aborts first."""
    attrs, x = case.attrs, case.input("X")
    aborts = case.dynamic and _volume_plugin(case) and (x.dtype == "float16" or x.shape[1] < 0)
    copies = max(attrs["ksize"] + attrs["strides"]) == 1
    copies = copies and not (attrs["global_pooling"] or attrs["adaptive"])
    return _first_image_axis(case) == 1 and not aborts and not copies


def _volume_same(case: t.Case) -> bool:
    attrs = case.attrs
    if attrs["padding_algorithm"] != "SAME" or attrs["global_pooling"] or attrs["adaptive"]:
        return False
    return _first_image_axis(case) == 2 and any(
        same_padding(*axis)
        for x in case.input("X").arrays
        for axis in zip(x.shape[2:], attrs["ksize"], attrs["strides"], strict=True)
    )


def _no_window_fits(case: t.Case) -> bool:
    attrs = case.attrs
    if not _slides(case) or attrs["padding_algorithm"] == "SAME" or _static_plugin_slides(case):
        return False
    rounds_up, appended = attrs["ceil_mode"] and case.dynamic, _appended_zeros(case)
    return any(
        size + zeros + 2 * pad + (stride - 1) * rounds_up < kernel
        for x in case.input("X").arrays
        for (size, kernel, stride, pad), zeros in zip(_axes(case, x.shape), appended, strict=True)
    )


def _volume_slides(case: t.Case) -> bool:
    """Whether TensorRT's own pooling layer gets the op, and on the right dims."""
    by_layer = not (case.attrs["global_pooling"] or _volume_plugin(case))
    return by_layer and _first_image_axis(case) == 2 and case.attrs["padding_algorithm"] != "SAME"


def _volume_misreads_paddings(case: t.Case) -> bool:
    paddings = list(case.attrs["paddings"])
    if not _volume_slides(case) or case.attrs["padding_algorithm"] != "EXPLICIT":
        return False
    return len(paddings) == 6 and not paddings[:3] == paddings[::2] == paddings[1::2]


def _no_volume_window_fits(case: t.Case) -> bool:
    return _volume_slides(case) and any(
        size + 2 * pad < kernel
        for x in case.input("X").arrays
        for size, kernel, _, pad in _axes(case, x.shape)
    )


def _large_window_bugs(op: str, when: Callable[[t.Case], object]) -> list[t.KnownBug]:
    cause = "A window larger than the padded input gives an empty output, where Paddle pools once."
    return trt_bugs(f"{op}-trt-large-window", cause, {"mismatch": when})


POOL2D = [
    *trt_bugs(
        "pool2d-trt-appended-zeros",
        "Zeros are appended and pooled for ceil_mode, or a size below the window or given as -1.",
        {"mismatch": _appended_zeros_show},
    ),
    *trt_bugs(
        "pool2d-trt-divisor",
        "A mean that counts padding divides by the whole window, where Paddle's stops short.",
        {"mismatch": _divisor_differs},
    ),
    *_large_window_bugs("pool2d", _no_window_fits),
]
POOL3D = [
    *trt_bugs(
        "pool3d-trt-channels-last",
        "pool3d's converter ignores data_format, and pools the last three dims.",
        {"mismatch": _volume_channels_last},
    ),
    *trt_bugs(
        "pool3d-trt-same",
        "pool3d's converter takes SAME for no padding.",
        {"mismatch": _volume_same},
    ),
    *trt_bugs(
        "pool3d-trt-global-adaptive",
        "With global_pooling and adaptive, Paddle keeps the size and the converter pools it all.",
        {"mismatch": _global_adaptive},
    ),
    *trt_bugs(
        "pool3d-trt-six-paddings",
        "Of six paddings, pool3d's converter puts the first three on both ends of the three axes.",
        {"mismatch": _volume_misreads_paddings},
    ),
    *_large_window_bugs("pool3d", _no_volume_window_fits),
]

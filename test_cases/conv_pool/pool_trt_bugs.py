"""Paddle-TRT's known bugs in pool2d."""

from collections.abc import Iterator

import trt_ut as t

from ..bugs import trt_bugs
from .converted import static_int8_bugs
from .transposed import same_padding


def _accepted(case: t.Case) -> bool:
    """Whether the op reaches its converter. Around int8, only a dynamic engine builds."""
    return len(case.attrs["paddings"]) == 2 and (case.dynamic or case.precision != "int8")


def _slides(case: t.Case) -> bool:
    return _accepted(case) and not (case.attrs["global_pooling"] or case.attrs["adaptive"])


def _image(case: t.Case, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[1:3] if case.attrs["data_format"] == "NHWC" else shape[2:]


def _axes(case: t.Case, shape: tuple[int, ...]) -> Iterator[tuple[int, int, int, int]]:
    """Each spatial axis's size, window, stride and explicit padding."""
    attrs = case.attrs
    paddings = attrs["paddings"] if attrs["padding_algorithm"] == "EXPLICIT" else [0, 0]
    return zip(_image(case, shape), attrs["ksize"], attrs["strides"], paddings, strict=True)


def _appended_zeros_show(case: t.Case) -> bool:
    attrs, declared = case.attrs, case.input("X").shape
    if not _slides(case) or attrs["ceil_mode"] or attrs["padding_algorithm"] == "SAME":
        return False
    image = _image(case, declared)
    if image.count(-1) != 1:
        return False
    axis = image.index(-1)
    zeros_count = attrs["pooling_type"] == "max" or attrs["exclusive"]
    for x in case.input("X").arrays:
        size, kernel, stride, pad = list(_axes(case, x.shape))[axis]
        if stride > 1 and 2 * pad - 1 < kernel:
            left_over = (size + 2 * pad - kernel) % stride
            # Either one more window fits, or the last one covers zeros in place of padding.
            if left_over or (pad and zeros_count):
                return True
    return False


def _divisor_differs(case: t.Case) -> bool:
    attrs, same = case.attrs, case.attrs["padding_algorithm"] == "SAME"
    if not _slides(case) or attrs["pooling_type"] != "avg" or attrs["exclusive"]:
        return False
    uneven = any(k % s for k, s in zip(attrs["ksize"], attrs["strides"], strict=True))
    if attrs["ceil_mode"] and uneven and not case.dynamic:
        return False  # Paddle's plugin pools these
    # Paddle counts as much padding after the input as there is before it.
    return any(
        same_padding(size, kernel, stride) % 2
        if same
        else attrs["ceil_mode"] and (size + 2 * pad - kernel) % stride
        for x in case.input("X").arrays
        for size, kernel, stride, pad in _axes(case, x.shape)
    )


POOL2D = [
    *static_int8_bugs("pool2d"),
    *trt_bugs(
        "pool2d-trt-one-dynamic-size",
        "A dynamic size of -1 is taken for one smaller than the window, and zeros are appended.",
        {"mismatch": _appended_zeros_show},
    ),
    *trt_bugs(
        "pool2d-trt-divisor",
        "A mean that counts padding divides by the whole window, where Paddle's stops short.",
        {"mismatch": _divisor_differs},
    ),
    *trt_bugs(
        "pool2d-trt-adaptive-half",
        "The dynamic pooling plugin aborts on a float16 input.",
        {
            "crash": lambda case: (
                _accepted(case)
                and case.dynamic
                and case.attrs["adaptive"]
                and case.input("X").dtype == "float16"
            )
        },
    ),
]

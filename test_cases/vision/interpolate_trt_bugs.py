"""Paddle-TRT's known bugs in the resizing ops."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from ..conv_pool.converted import fed
from .interpolate_bugs import image_sizes, paddle_sources, resized_axes

_TENSORS = ("Scale", "OutSize", "SizeTensor")


def _reads_size_tensor(case: t.Case) -> bool:
    return case.dynamic and case.has("SizeTensor")


def _static_vector(case: t.Case) -> bool:
    """Static mode declines any op with an input of rank 1."""
    return not case.dynamic and fed(case, *_TENSORS)


def _nearest_accepted(case: t.Case) -> bool:
    by_tensor = _reads_size_tensor(case) and case.input("X").rank == 4
    sized = by_tensor or case.attrs["out_h"] > 0 or len(case.attrs["scale"]) > 1
    return sized and not _static_vector(case)


def _integers(case: t.Case) -> bool:
    return case.input("X").dtype.startswith("int")


def _divides_by_dynamic_size(case: t.Case) -> bool:
    x = case.input("X")
    return (
        x.rank == 4
        and case.attrs["out_h"] > 0
        and not _reads_size_tensor(case)
        and -1 in image_sizes(case, x.shape)
    )


def _nearest_runs(case: t.Case) -> bool:
    return (
        _nearest_accepted(case)
        and case.input("X").rank == 4
        and not _integers(case)
        and not _divides_by_dynamic_size(case)
    )


def _ignored_tensor_matters(case: t.Case) -> bool:
    given = any(map(case.has, _TENSORS))
    if not _nearest_runs(case) or not given or _reads_size_tensor(case):
        return False
    attrs = case.attrs
    return any(
        out != (attrs[name] if attrs[name] > 0 else int(size * attrs["scale"][axis]))
        for axes in resized_axes(case)
        for axis, (name, (size, out, _)) in enumerate(zip(("out_h", "out_w"), axes, strict=True))
    )


def _first_version_accepted(case: t.Case) -> bool:
    attrs, scale = case.attrs, case.attrs["scale"]
    sized = scale > 0 or (attrs["out_h"] > 0 and not case.dynamic)
    return sized and (scale == 1 or not attrs["align_corners"]) and not _static_vector(case)


def _first_version_ignores_tensor(case: t.Case) -> bool:
    attrs, scale = case.attrs, case.attrs["scale"]
    return _first_version_accepted(case) and any(
        out != (int(size * scale) if scale > 0 else attrs[name])
        for axes in resized_axes(case)
        for name, (size, out, _) in zip(("out_h", "out_w"), axes, strict=True)
    )


def _steps_differ(case: t.Case) -> bool:
    scale = case.attrs["scale"]
    if not _first_version_accepted(case) or scale <= 0 or _first_version_ignores_tensor(case):
        return False
    return any(
        int(step / scale) != step * size // out
        for axes in resized_axes(case)
        for size, out, _ in axes
        for step in range(out)
    )


def _rounds_up(case: t.Case) -> bool:
    return (
        _nearest_runs(case)
        and case.attrs["align_corners"]
        and any(
            2 * (step * (size - 1) % (out - 1)) >= out - 1
            for axes in resized_axes(case)
            for size, out, _ in axes
            for step in range(1, out)
        )
    )


def _bilinear_accepted(case: t.Case) -> bool:
    return case.dynamic and case.attrs["interp_method"] == "bilinear" and not case.has("SizeTensor")


def _one_factor(case: t.Case) -> bool:
    return case.has("Scale") and not fed(case, "Scale") and case.input("Scale").first.size == 1


def _reads_past_scale(case: t.Case) -> bool:
    """What lies there decides the outcome: a width that TensorRT refuses, or a wrong one."""
    return _bilinear_accepted(case) and _one_factor(case)


def _bilinear_by_dynamic_size(case: t.Case) -> bool:
    by_attribute_size = not (case.has("Scale") or case.has("OutSize") or case.attrs["scale"])
    return _bilinear_accepted(case) and by_attribute_size and _divides_by_dynamic_size(case)


def _bilinear_runs(case: t.Case) -> bool:
    return (
        _bilinear_accepted(case)
        and not fed(case, "Scale")
        and not _one_factor(case)
        and not _bilinear_by_dynamic_size(case)
    )


def _nearest_shows(case: t.Case) -> bool:
    """Whether Paddle blends pixels, or reads another than the one that TensorRT picks."""
    if not _bilinear_runs(case) or case.attrs["align_mode"] == 0:
        return False
    for axes in resized_axes(case):
        for size, out, factor in axes:
            steps = np.arange(out)
            if case.attrs["align_corners"]:
                picked = steps * (size - 1) // max(out - 1, 1)
            else:
                picked = np.floor((steps + 0.5) * size / out - 0.5).clip(0, size - 1)
            if np.abs(paddle_sources(case, size, out, factor) - picked).max() > 0.01:
                return True
    return False


def _one_pixel(case: t.Case) -> bool:
    return (
        _bilinear_runs(case)
        and case.attrs["align_mode"] == 0
        and not case.attrs["align_corners"]
        and any(size > out == 1 for axes in resized_axes(case) for size, out, _ in axes)
    )


_IGNORED = (
    "The nearest converters ignore Scale and OutSize; only v2 in dynamic mode reads SizeTensor."
)
_NEGATIVE_FACTOR = (
    "out_h and out_w are divided by a dynamic size of -1, which makes a negative factor."
)
NEAREST = trt_bugs(
    "nearest_interp-trt-ignored-tensor", _IGNORED, {"mismatch": _first_version_ignores_tensor}
) + trt_bugs(
    "nearest_interp-trt-step",
    "TensorRT steps by 1 / scale, and Paddle by the ratio of the sizes.",
    {"mismatch": _steps_differ},
)
NEAREST_V2 = [
    *trt_bugs(
        "nearest_interp_v2-trt-rank-5",
        "The resize layer is given four factors, whatever the rank.",
        {"crash": lambda case: _nearest_accepted(case) and case.input("X").rank == 5},
    ),
    *trt_bugs(
        "nearest_interp_v2-trt-integers",
        "Integers are not declined, though TensorRT's resize layer refuses them.",
        {"crash": lambda case: _nearest_accepted(case) and _integers(case)},
    ),
    *trt_bugs(
        "nearest_interp_v2-trt-dynamic-size",
        _NEGATIVE_FACTOR,
        {"crash": _divides_by_dynamic_size},
    ),
    *trt_bugs(
        "nearest_interp_v2-trt-ignored-tensor", _IGNORED, {"mismatch": _ignored_tensor_matters}
    ),
    *trt_bugs(
        "nearest_interp_v2-trt-align-corners",
        "With align_corners, TensorRT rounds a coordinate down, and Paddle to the nearest pixel.",
        {"mismatch": _rounds_up},
    ),
]
BILINEAR_V2 = [
    *trt_bugs(
        "bilinear_interp_v2-trt-dynamic-size",
        _NEGATIVE_FACTOR,
        {"crash": _bilinear_by_dynamic_size},
    ),
    *trt_bugs(
        "bilinear_interp_v2-trt-align-mode",
        "Linear mode is set for align_mode 0 only, so align_mode 1 picks nearest neighbours.",
        {"mismatch": _nearest_shows},
    ),
    *trt_bugs(
        "bilinear_interp_v2-trt-one-pixel",
        "For an output one pixel wide Paddle reads the first pixel, and TensorRT the centre.",
        {"mismatch": _one_pixel},
    ),
    *trt_bugs(
        "bilinear_interp_v2-trt-one-factor",
        "The width's factor is read from past the end of a Scale of one element.",
        {"crash": _reads_past_scale, "mismatch": _reads_past_scale},
    ),
]

"""Known bugs of the resizing ops on the ONNX route, found by comparing source coordinates."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import trt_ut as t

from ..bugs import export_bugs
from ..versions import PADDLE_2

Axis = tuple[int, int, float]  # the input's size, the output's, and the factor or 0
_F = np.float32


def _exported(case: t.Case) -> bool:
    return bool(case.attrs["data_layout"] == "NCHW")


def _attribute_sizes(case: t.Case) -> list[int]:
    return [case.attrs[name] for name in ("out_d", "out_h", "out_w")[5 - case.input("X").rank :]]


def image_sizes(case: t.Case, shape: tuple[int, ...]) -> tuple[int, ...]:
    return shape[1:-1] if case.attrs["data_layout"] == "NHWC" else shape[2:]


def resized_axes(case: t.Case) -> Iterator[list[Axis]]:
    """How Paddle resizes each feed."""
    for index, x in enumerate(case.input("X").arrays):
        sizes, scale = image_sizes(case, x.shape), case.attrs["scale"]
        out, factors = _attribute_sizes(case), [0.0] * len(sizes)
        if case.has("SizeTensor"):
            out = [case.input("SizeTensor", i).arrays[index].item() for i in range(len(sizes))]
        elif case.has("OutSize"):
            out = case.input("OutSize").arrays[index].tolist()
        elif case.has("Scale") or scale:
            given = case.input("Scale").arrays[index] if case.has("Scale") else scale
            factors = np.broadcast_to(given, len(sizes)).tolist()
            out = [int(size * factor) for size, factor in zip(sizes, factors, strict=True)]
        yield list(zip(sizes, out, factors, strict=True))


def paddle_sources(case: t.Case, size: int, out: int, factor: float) -> NDArray[np.float32]:
    steps, aligned = np.arange(out, dtype=_F), case.attrs["align_corners"]
    by_sizes = PADDLE_2 and case.op.type == "nearest_interp"
    ratio = _F(1 / factor) if factor and not by_sizes else _F(size) / _F(out)
    ratio = _F(0) if out == 1 else _F(size - 1) / _F(out - 1) if aligned else ratio
    if case.attrs["interp_method"] == "nearest":
        return np.asarray(np.floor((ratio * steps).astype(np.float64) + 0.5 * aligned), _F)
    centre = 0.5 * (not aligned and case.attrs["align_mode"] == 0)
    return np.asarray(np.clip(ratio * (steps + centre) - centre, 0, size - 1), _F)


def _onnx_sources(case: t.Case, size: int, out: int, factor: float) -> NDArray[np.float32]:
    steps, nearest = np.arange(out, dtype=_F), case.op.type.startswith("nearest")
    if case.attrs["align_corners"]:
        sources = steps * _F(size - 1) / _F(max(out - 1, 1))
        return np.asarray(np.ceil(sources - 0.5) if nearest else sources, _F)
    centre = 0.5 * (not nearest and case.attrs["align_mode"] == 0)
    sources = np.clip((steps + centre) / (_F(factor) or _F(out) / _F(size)) - centre, 0, size - 1)
    return np.asarray(np.floor(sources) if nearest else sources, _F)


def _sources_differ(case: t.Case) -> bool:
    return (
        _exported(case)
        and not _one_factor(case)
        and not _size_first(case)
        and any(
            np.abs(paddle_sources(case, *axis) - _onnx_sources(case, *axis)).max() > 0.01
            for axes in resized_axes(case)
            if any(size != out for size, out, _ in axes)
            for axis in axes
        )
    )


def _one_factor(case: t.Case) -> bool:
    return _exported(case) and case.has("Scale") and case.input("Scale").shape == (1,)


def _size_first(case: t.Case) -> bool:
    sizes = _attribute_sizes(case)
    return (
        _exported(case)
        and not any(map(case.has, ("Scale", "OutSize", "SizeTensor")))
        and min(sizes) > 0
        and any([out for _, out, _ in axes] != sizes for axes in resized_axes(case))
    )


def _size_first_bugs(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-size-first",
        "Paddle2ONNX prefers out_h and out_w to scale, and Paddle prefers scale.",
        {"mismatch": _size_first},
    )


def nearest_bugs(op: str) -> list[t.KnownBug]:
    return [
        *_size_first_bugs(op),
        *export_bugs(
            f"{op}-halfway",
            "With align_corners, the export rounds a halfway coordinate down, and Paddle up.",
            {"mismatch": lambda case: case.attrs["align_corners"] and _sources_differ(case)},
        ),
    ]


def step_bug(op: str, cause: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-step",
        cause,
        {"mismatch": lambda case: not case.attrs["align_corners"] and _sources_differ(case)},
        versions={"paddle": "<3"},
    )


def bilinear_bugs(op: str) -> list[t.KnownBug]:
    return [
        *_size_first_bugs(op),
        *export_bugs(
            f"{op}-method",
            "Paddle2ONNX goes by the op's name, and ignores interp_method.",
            {
                "mismatch": lambda case: (
                    case.attrs["interp_method"] == "nearest" and _sources_differ(case)
                )
            },
        ),
        *export_bugs(
            f"{op}-one-pixel",
            "For an output one pixel wide Paddle reads the first pixel, and the export the centre.",
            {
                "mismatch": lambda case: (
                    case.attrs["interp_method"] == "bilinear" and _sources_differ(case)
                )
            },
        ),
    ]

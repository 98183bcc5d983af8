from functools import partial

import numpy as np
from numpy.typing import NDArray

import trt_ut as t

from ..bugs import export_bugs, trt_bugs


def _grid(halfway: bool, feed: t.Feed) -> NDArray[np.float64]:
    """Points in and around the image, on steps that keep their pixel coordinates exact.

    So rounding errors cannot change the nearest pixel. Only eighths can lie halfway between two.
    """
    reach = 4 if feed.kind in ("large", "saturating") else 1.25
    points = feed.rng.uniform(-reach, reach, feed.shape)
    return np.asarray(np.rint(points * 8) / 8 if halfway else (np.floor(points * 32) + 0.5) / 32)


def _fold(case: t.Case, points: NDArray[np.float64], size: int) -> NDArray[np.float64]:
    """Pixel coordinates, brought into the image as the padding mode says."""
    if case.attrs["padding_mode"] == "zeros":
        return points
    if case.attrs["padding_mode"] == "reflection":
        low, width = (0, size - 1) if case.attrs["align_corners"] else (-0.5, size)
        points = low + width - np.abs((points - low) % (2 * width) - width)
    return np.clip(points, 0, size - 1)


def _halfway_shows(case: t.Case, to_even: bool = False) -> bool:
    """`to_even` is how Paddle 3 rounds. Paddle 2 rounds away from 0."""
    if case.attrs["mode"] != "nearest":
        return False
    for x, grid in zip(case.input("X").arrays, case.input("Grid").arrays, strict=True):
        paddle, onnx = [], []
        for axis, size in enumerate(x.shape[2:]):
            unit = (grid[..., -1 - axis].astype(np.float64) + 1) / 2
            points = unit * (size - 1) if case.attrs["align_corners"] else unit * size - 0.5
            folded = _fold(case, points, size)
            rounded = np.rint(folded) if to_even else np.trunc(folded + np.copysign(0.5, folded))
            paddle.append(rounded.clip(-1, size).astype(int))
            onnx.append(_fold(case, np.rint(points), size).clip(-1, size).astype(int))
        # The added zeros are both index `size` and index -1.
        padded = np.moveaxis(np.pad(x, [(0, 0), (0, 0), *[(0, 1)] * len(onnx)]), 1, -1)
        image = np.arange(len(x)).reshape(-1, *[1] * len(onnx))
        if (padded[(image, *paddle)] != padded[(image, *onnx)]).any():
            return True
    return False


class TestGridSampler(t.TrtLayerAutoScanTest):
    op = "grid_sampler"
    outputs = ("Output",)
    empty_cases = True
    known_bugs = export_bugs(
        "grid_sampler-halfway",
        "Halfway between two pixels ONNX takes the even one, and Paddle the one further from 0.",
        {"mismatch": _halfway_shows},
        versions={"paddle": "<3"},
    )
    known_bugs += export_bugs(
        "grid_sampler-reflected-halfway",
        "Paddle 3 reflects a halfway coordinate before it rounds, and ONNX Runtime after.",
        {"mismatch": partial(_halfway_shows, to_even=True)},
        backends={"mismatch": "onnxruntime"},
        versions={"paddle": ">=3"},
    )
    known_bugs += trt_bugs(
        "grid_sampler-trt-halfway",
        "TensorRT rounds a halfway coordinate to the even pixel, and Paddle away from 0.",
        {
            "mismatch": lambda case: (
                case.dynamic and case.input("X").rank == 4 and _halfway_shows(case)
            )
        },
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        mode = draw.choice("bilinear", "nearest")
        padding = draw.choice("zeros", "border", "reflection")
        align_corners, halfway, dtype = not draw.flag(), draw.flag(), draw(t.FLOAT)
        spatial = 3 if draw.flag(40) else 2
        if (spatial, mode, padding) == (3, "nearest", "zeros"):
            padding = "border"  # Paddle's CPU kernel checks a volume's bounds before it rounds
        # Between the aligned corners of a single pixel, Paddle reflects with a period of zero.
        least = 2 if align_corners and padding == "reflection" else 1
        batch, channels = draw(t.dims(1, 2)), draw(t.dims(1, 3))
        sizes = [draw(t.dims(least, 5)) for _ in range(spatial)]
        draw.never_empty(*sizes)
        points = [draw(t.dims(1, 4)) for _ in range(spatial)]
        grid = t.TensorConfig((batch, *points, spatial), dtype, partial(_grid, halfway))
        return self.program(
            X=t.TensorConfig((batch, channels, *sizes), dtype),
            Grid=draw.operand(grid, 15),
            mode=mode,
            padding_mode=padding,
            align_corners=align_corners,
        )

from functools import partial

import numpy as np
from numpy.typing import NDArray

import trt_ut as t


def _grid(halfway: bool, feed: t.Feed) -> NDArray[np.float64]:
    """Points in and around the image, on steps that keep their pixel coordinates exact.

    So rounding errors cannot change the nearest pixel. Only eighths can lie halfway between two.
    """
    reach = 4 if feed.kind in ("large", "saturating") else 1.25
    points = feed.rng.uniform(-reach, reach, feed.shape)
    return np.asarray(np.rint(points * 8) / 8 if halfway else (np.floor(points * 32) + 0.5) / 32)


class TestGridSampler(t.TrtLayerAutoScanTest):
    op = "grid_sampler"
    outputs = ("Output",)
    empty_cases = True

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

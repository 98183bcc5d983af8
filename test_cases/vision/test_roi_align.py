from functools import partial

import numpy as np
from numpy.typing import NDArray

import trt_ut as t


def _boxes(sizes: list[t.Dim], scale: float, outside: bool, feed: t.Feed) -> NDArray[np.float64]:
    """Corners on exact steps: the number of samples, and a sample past the edge, are jumps."""
    count, margin = feed.shape[0], 8 * outside
    limit = 4 * np.array(feed.size(sizes)[::-1]) + margin
    start = feed.rng.integers(-margin, limit - 1, (count, 2))
    end = feed.rng.integers(start + 1, limit)
    return np.asarray((np.hstack([start, end]) / 4 + 1 / 64) / scale)


def _shares(total: t.Dim, feed: t.Feed) -> NDArray[np.int64]:
    return feed.rng.multinomial(feed.size(total), [1 / feed.shape[0]] * feed.shape[0])


class TestRoiAlign(t.TrtLayerAutoScanTest):
    op = "roi_align"
    empty_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        by_lod, outside, dtype = draw.flag(), draw.flag(3), draw(t.FLOAT)
        scale = draw.choice(1.0, 0.5, 0.25, 2.0)
        sizes = [draw(t.dims(2, 6)) for _ in range(2)]
        shares = [draw.integer(1, 3) for _ in range(draw.choice(1, 1, 2, 3))]
        batch, count = t.Dim(1, len(shares), len(shares) + 1), draw(t.dims())
        draw.never_empty(batch, *sizes)
        boxes = partial(_boxes, sizes, scale, outside)
        # Without RoisNum, the boxes' level-of-detail offsets say which image each belongs to.
        # Paddle-TRT takes that form only.
        offsets = np.cumsum([0, *shares]).tolist() if by_lod else ()
        return self.program(
            X=t.TensorConfig((batch.opt if by_lod else batch, draw(t.dims(1, 3)), *sizes), dtype),
            ROIs=t.TensorConfig((sum(shares) if by_lod else count, 4), dtype, boxes, lod=offsets),
            RoisNum=None if by_lod else t.TensorConfig((batch,), "int32", partial(_shares, count)),
            pooled_height=draw.integer(1, 3),
            pooled_width=draw.integer(1, 3),
            spatial_scale=scale,
            sampling_ratio=draw.choice(-1, 0, 1, 2, 3),
            aligned=draw.flag(),
        )

    def must_convert(self, case: t.Case) -> bool:
        return case.dynamic and not case.has("RoisNum")

"""What the non-maximum suppressions share."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

import trt_ut as t


def _boxes(normalized: bool, feed: t.Feed) -> NDArray[np.float64]:
    """Crowded boxes on whole steps, so that no overlap equals one of the odd thresholds."""
    shape = (*feed.shape[:-1], 2)
    start = feed.rng.integers(-1, 2, shape)
    corners = np.concatenate([start, start + feed.rng.integers(3, 7, shape)], -1)
    return np.asarray(corners / (8 if normalized else 1))


def _scores(feed: t.Feed) -> NDArray[np.float64]:
    """Distinct scores, as ties have no one right order. Two classes have a sure box each, so
    that the result is never empty."""
    count = int(np.prod(feed.shape))
    scores = (feed.rng.choice(900, count, replace=False).reshape(feed.shape) + 0.5) / 1024
    scores.reshape(*feed.shape[:2], -1)[0, :2, 0] = (0.9375, 0.96875)
    return np.asarray(scores)


def _shares(total: t.Dim, feed: t.Feed) -> NDArray[np.int64]:
    images = int(np.prod(feed.shape))
    return feed.rng.multinomial(feed.size(total), [1 / images] * images)


class NmsTest(t.TrtLayerAutoScanTest):
    has_rois_num = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        by_roi = self.has_rois_num and draw.flag(40)
        normalized, dtype = not draw.flag(), draw(t.FLOAT)
        batch, classes, count = draw(t.dims(1, 2)), draw(t.dims(2, 4)), draw(t.dims(1, 8))
        boxes = (count, classes, 4) if by_roi else (batch, count, 4)
        scores = (count, classes) if by_roi else (batch, classes, count)
        images = draw.choice(*[(batch,)] * 6, (batch, 1), ())
        return self.program(
            BBoxes=t.TensorConfig(boxes, dtype, partial(_boxes, normalized)),
            Scores=t.TensorConfig(scores, dtype, _scores),
            RoisNum=t.TensorConfig(images, "int32", partial(_shares, count)) if by_roi else None,
            background_label=draw.choice(-1, 0, 1),
            score_threshold=draw.choice(0.0, 0.25, 0.5),
            nms_top_k=draw.choice(*[20, 4, 2] * 12, -1),
            keep_top_k=draw.choice(*[20, 4, 2] * 12, -1),
            nms_threshold=draw.choice(0.3137, 0.5137, 0.7137),
            # From 1 up the threshold stays fixed. Paddle-TRT takes the op only above 1.
            nms_eta=draw.choice(1.0, *[1.1] * 20, 0.5, 0.5),
            normalized=normalized,
        )

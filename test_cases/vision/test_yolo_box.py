from functools import partial

import numpy as np
from numpy.typing import NDArray

import trt_ut as t


def _logits(anchors: int, iou_share: float | None, cut: float, feed: t.Feed) -> NDArray[np.float64]:
    """Logits whose confidences keep clear of the threshold, where rounding would drop a box."""
    x = np.reshape(t.Values(-3, 3)(feed), feed.shape)
    first = 0 if iou_share is None else anchors
    objectness = x[:, first + 4 :: (feed.shape[1] - first) // anchors]
    iou, share = (objectness, 0.0) if iou_share is None else (x[:, :anchors], iou_share)
    confidence = (1 + np.exp(-objectness)) ** (share - 1) * (1 + np.exp(-iou)) ** -share
    near = np.abs(confidence - cut) < 0.01
    objectness[near] = iou[near] = 3
    return x


class TestYoloBox(t.TrtLayerAutoScanTest):
    op = "yolo_box"
    outputs = ("Boxes", "Scores")
    empty_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        iou_aware, factor = draw.flag(3), draw.choice(0.5, 0.25, 1.0)
        threshold, classes = draw.choice(0.01, 0.3, 0.6), draw.integer(1, 3)
        anchors = draw.choice([10, 13], [10, 13, 16, 30], [4, 7, 23, 9, 12, 12])
        count, batch = len(anchors) // 2, draw(t.dims(1, 3))
        shape = (batch, count * (5 + classes + iou_aware), draw(t.dims(1, 4)), draw(t.dims(1, 4)))
        logits = partial(_logits, count, factor if iou_aware else None, threshold)
        return self.program(
            X=t.TensorConfig(shape, draw(t.FLOAT), logits),
            ImgSize=draw.operand(t.TensorConfig((batch, 2), "int32", t.Values(16, 64)), 8),
            anchors=anchors,
            class_num=classes,
            conf_thresh=threshold,
            downsample_ratio=draw.choice(32, 16, 8),
            clip_bbox=not draw.flag(),
            scale_x_y=draw.choice(1.0, 1.05, 2.0),
            iou_aware=iou_aware,
            iou_aware_factor=factor,
        )

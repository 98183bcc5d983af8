"""Reading the padded detections that a model can ask of Paddle-TRT."""

from __future__ import annotations

import numpy as np

from ..core.case import Arrays, Case
from ..core.program import OpConfig

_OPS = ("multiclass_nms", "multiclass_nms3")


def asks_for_padding(op: OpConfig) -> bool:
    return op.type in _OPS and op.attrs.get("nms_eta", 1) > 1


def unpad_detections(case: Case, feed: Arrays, actual: Arrays) -> Arrays:
    """`actual`, with its detections in native Paddle's layout.

    An nms_eta above 1 asks for TensorRT's plugin, which gives each image keep_top_k rows, best
    first, and fills them up with class -1. Paddle lists the rows by image, class and score.
    Paddle 3's converter joins the images' rows.
    """
    op = case.op
    if not asks_for_padding(op):
        return actual
    name = op.outputs["Out"][0]
    padded, keep = actual.get(name), op.attrs.get("keep_top_k", -1)
    boxes = {**case.weights, **feed}.get(op.inputs["BBoxes"][0], ())
    if padded is not None and keep > 0 and padded.shape == (len(boxes) * keep, 6):
        padded = padded.reshape(len(boxes), keep, 6)
    if padded is None or padded.shape[1:] != (keep, 6):
        return actual
    images, places = np.nonzero(padded[..., 0] != -1)
    rows = padded[images, places]
    return {**actual, name: rows[np.lexsort((-rows[:, 1], rows[:, 0], images))]}

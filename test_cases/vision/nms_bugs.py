"""Known bugs of multiclass_nms3 on the ONNX route."""

import numpy as np
from numpy.typing import NDArray

import trt_ut as t

from ..bugs import export_bugs


def _overlap(a: NDArray[np.float64], b: NDArray[np.float64]) -> float:
    shared = np.maximum(np.minimum(a[2:], b[2:]) - np.maximum(a[:2], b[:2]), 0).prod()
    return float(shared / ((a[2:] - a[:2]).prod() + (b[2:] - b[:2]).prod() - shared))


def _survivors(case: t.Case, feed: int, onnx: bool) -> list[tuple[float, int, int]]:
    """The score, class and box of what suppression leaves of the first image."""
    attrs, found = case.attrs, []
    boxes = case.input("BBoxes").arrays[feed][0].astype(np.float64)
    boxes[:, 2:] += not attrs["normalized"]
    limit = attrs["nms_top_k"] if attrs["nms_top_k"] >= 0 else 0 if onnx else None
    for label, scores in enumerate(case.input("Scores").arrays[feed][0]):
        order = [int(i) for i in np.argsort(-scores) if scores[i] > attrs["score_threshold"]]
        threshold, kept = attrs["nms_threshold"], list[int]()
        for box in order if onnx else order[:limit]:
            if all(_overlap(boxes[box], boxes[other]) <= threshold for other in kept):
                kept.append(box)
                if not onnx and threshold > 0.5:
                    threshold *= min(attrs["nms_eta"], 1)
        if label != attrs["background_label"]:
            found += [(float(scores[box]), label, box) for box in kept[:limit]]
    return found


def _rows(case: t.Case, feed: int, onnx: bool) -> list[tuple[float, int, int]]:
    found, most = _survivors(case, feed, onnx), case.attrs["keep_top_k"]
    if most < 0:
        return found
    best = sorted(found, reverse=True)[:most]
    return best if onnx else [row for row in found if row in best]


def _exported(case: t.Case) -> bool:
    scores = case.input("Scores")
    return scores.rank == 3 and scores.shape[1] > 0


def _batched(case: t.Case) -> bool:
    return _exported(case) and any(len(scores) > 1 for scores in case.input("Scores").arrays)


def _single_images(case: t.Case) -> list[int]:
    arrays = case.input("Scores").arrays if _exported(case) else []
    return [feed for feed, scores in enumerate(arrays) if len(scores) == 1]


def _rows_differ(case: t.Case) -> bool:
    """In what the fetched outputs show of them."""
    for feed in _single_images(case):
        right, wrong = _rows(case, feed, onnx=False), _rows(case, feed, onnx=True)
        differs = {
            "Out": right != wrong,
            "Index": [row[2] for row in right] != [row[2] for row in wrong],
            "NmsRoisNum": len(right) != len(wrong),
        }
        if any(differs[slot] and case.op.outputs[slot][0] in case.outputs for slot in differs):
            return True
    return False


def _open_count(case: t.Case) -> bool:
    if not _exported(case) or case.input("Scores").shape[2] > 0:
        return False
    sorts = case.attrs["keep_top_k"] > 0 and case.op.outputs["Index"][0] in case.outputs
    return sorts or case.op.outputs["Out"][0] in case.outputs


NMS3_BUGS = [
    *export_bugs(
        "multiclass_nms3-float64",
        "Paddle2ONNX hands float64 to NonMaxSuppression, which takes float32 only.",
        {"build-error": lambda case: _exported(case) and case.input("Scores").dtype == "float64"},
    ),
    *export_bugs(
        "multiclass_nms3-batch",
        "The export works for a batch of one image only.",
        dict.fromkeys(("build-error", "run-error", "mismatch"), _batched),
    ),
    *export_bugs(
        "multiclass_nms3-one-box",
        "The export squeezes a list of one box to a scalar, and then gathers from it.",
        {
            "run-error": lambda case: (
                case.attrs["keep_top_k"] > 0
                and any(
                    len(_survivors(case, feed, onnx=True)) == 1 for feed in _single_images(case)
                )
            )
        },
    ),
    *export_bugs(
        "multiclass_nms3-open-count",
        "A dynamic number of boxes enters the scores' indices as -1.",
        {"mismatch": _open_count},
    ),
    *export_bugs(
        "multiclass_nms3-rows",
        "The export sorts by score, applies nms_top_k after suppression and ignores nms_eta.",
        {"mismatch": _rows_differ},
    ),
]

"""Paddle-TRT's known bugs in the ops that shift, repeat or join tensors."""

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from .operands import items


def _roll_axes(case: t.Case) -> list[int]:
    """The axes that the converter works through. It reads a shift before each."""
    return case.attrs["axis"] if case.dynamic and case.attrs["shifts"] else []


def _roll_converts(case: t.Case) -> bool:
    return min(_roll_axes(case), default=-1) >= 0


def _rolls_five_axes(case: t.Case) -> bool:
    """Fixed axes count too. A profile of 8 shapes builds, and one of 80 does not."""
    if not _roll_converts(case) or len(set(_roll_axes(case))) < 5 or case.input("X").weight:
        return False
    span = case.ranges[case.input("X").name]
    return bool(np.prod(np.subtract(span.max, span.min) + 1) >= 80)


def _shifts_tensor_matters(case: t.Case) -> bool:
    if not case.has("ShiftsTensor") or not _roll_converts(case):
        return False
    axes, listed = case.attrs["axis"], case.attrs["shifts"]
    return any(
        not np.array_equal(np.roll(x, shifts.ravel(), axes), np.roll(x, listed, axes))
        for x, shifts in zip(case.input("X").arrays, case.input("ShiftsTensor").arrays, strict=True)
    )


ROLL = [
    *trt_bugs(
        "roll-trt-shifts-tensor",
        "The converter ignores ShiftsTensor and reads the attribute, even an empty one.",
        {
            "mismatch": _shifts_tensor_matters,
            "crash": lambda case: case.dynamic and case.attrs["axis"] and not case.attrs["shifts"],
        },
    ),
    *trt_bugs(
        "roll-trt-five-axes",
        "Each axis adds a gather sized at run time, and five fail to build over a wide profile.",
        {"crash": _rolls_five_axes},
    ),
]


def _extra_repeats(case: t.Case) -> int:
    return len(case.attrs["repeat_times"]) - case.input("X").rank


def _repeats_scalar_once(case: t.Case) -> bool:
    """A scalar's empty shape broadcasts with a single repeat, so the engine builds."""
    return case.input("X").rank == 0 and _extra_repeats(case) == 1


def _repeats_batch(case: t.Case) -> bool:
    if case.dynamic or case.has("RepeatTimes") or case.has("repeat_times_tensor"):
        return False
    extra = _extra_repeats(case)
    return extra > 0 or (extra == 0 and case.attrs["repeat_times"][0] != 1)


def _repeats_dynamic_bool(case: t.Case) -> bool:
    x = case.input("X")
    if not case.dynamic or x.dtype != "bool" or _extra_repeats(case) > 0:
        return False
    repeats = case.attrs["repeat_times"]
    if case.has("RepeatTimes"):
        repeats = np.max(case.input("RepeatTimes").arrays, axis=0).ravel()
    elif case.has("repeat_times_tensor"):
        repeats = [case.input("repeat_times_tensor", i).values.max() for i in range(len(repeats))]
    pairs = zip(x.shape[::-1], repeats[::-1], strict=False)
    return any(size == -1 and count > 1 for size, count in pairs)


TILE = [
    *trt_bugs(
        "tile-trt-extra-repeats",
        "With more repeats than dims, the converter does not raise the input's rank.",
        {
            "crash": lambda case: (
                case.dynamic and _extra_repeats(case) > 0 and not _repeats_scalar_once(case)
            ),
            "mismatch": lambda case: case.dynamic and _repeats_scalar_once(case),
        },
    ),
    *trt_bugs(
        "tile-trt-static-batch",
        "In static mode the teller accepts repeats of the batch dim, which the converter refuses.",
        {"build-error": _repeats_batch},
    ),
    *trt_bugs(
        "tile-trt-bool",
        "The teller accepts bool, which TensorRT's slice wraps wrongly along a dynamic dim.",
        {"mismatch": _repeats_dynamic_bool},
    ),
]


def _joins_dynamic_bool(case: t.Case) -> bool:
    """A lone input fails with the same error as several."""
    if not case.dynamic or case.has("AxisTensor") or case.input("X").dtype != "bool":
        return False
    return any(x.shape[case.attrs["axis"]] == -1 for x in items(case, "X"))


def _joins_batched_weight(case: t.Case) -> bool:
    if case.dynamic or case.has("AxisTensor") or not case.attrs["axis"]:
        return False
    return any(x.weight and x.rank > 1 and x.shape[0] != 1 for x in items(case, "X"))


CONCAT = [
    *trt_bugs(
        "concat-trt-bool",
        "The teller accepts bool, which TensorRT cannot concatenate along a dynamic dim.",
        {"crash": _joins_dynamic_bool},
    ),
    *trt_bugs(
        "concat-trt-static-weight",
        "In static mode a weight loses its first dim as the batch, but keeps all its values.",
        {"crash": _joins_batched_weight},
    ),
]

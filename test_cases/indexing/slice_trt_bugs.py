"""Paddle-TRT's known bugs in slice and strided_slice.

TensorRT checks a slice at the profile's optimum, which is a case's first feed. Paddle crashes on
the build that fails.
"""

from itertools import islice
from typing import NamedTuple

import trt_ut as t

from ..bugs import trt_bugs
from ..causes import STATIC_BOOL
from ..layout.operands import SCALAR_ITEMS, feeds_scalar_item, items
from .cuts import Cut, cuts, decreases_all


class _Layer(NamedTuple):
    """What a converter gives TensorRT's slice layer for the cut that the op asks for."""

    cut: Cut
    start: int
    length: int
    step: int = 1

    @property
    def indices(self) -> range:
        return range(self.start, self.start + self.length * self.step, self.step)

    @property
    def refused(self) -> bool:
        ends = (*self.indices[:1], *self.indices[-1:])
        return self.length < 0 or any(index not in range(self.cut.size) for index in ends)


def _has_tensor(case: t.Case, bound: str) -> bool:
    return case.has(f"{bound}Tensor") or case.has(f"{bound}TensorList")


def _slice_layer(case: t.Case, cut: Cut) -> _Layer:
    clamped = range(cut.size)[cut.start : cut.end]
    start = cut.start if _has_tensor(case, "Starts") else clamped.start
    end = cut.end if _has_tensor(case, "Ends") else clamped.stop
    return _Layer(cut, start, end - start)


def _raw_bound_is_refused(case: t.Case) -> bool:
    first_feed = islice(cuts(case), len(case.attrs["axes"]))
    return case.dynamic and any(_slice_layer(case, cut).refused for cut in first_feed)


def _concatenates_scalar(case: t.Case) -> bool:
    return any(
        feeds_scalar_item(case, f"{bound}TensorList") and not case.has(f"{bound}Tensor")
        for bound in ("Starts", "Ends")
    )


def _is_converted(case: t.Case) -> bool:
    """In static mode the teller declines an input of rank 0 or 1, unless it is a weight."""
    inputs = (each for slot in case.op.inputs for each in items(case, slot))
    return case.dynamic or all(each.weight or each.rank > 1 for each in inputs)


def _reshapes_static_bool(case: t.Case) -> bool:
    if case.dynamic or case.input("Input").dtype != "bool" or not case.attrs["decrease_axis"]:
        return False
    return _is_converted(case) and 0 not in case.attrs["axes"]


SLICE = [
    *trt_bugs(
        "slice-trt-raw-bounds",
        "A bound given as a tensor reaches TensorRT's slice without being wrapped or clamped.",
        {"crash": _raw_bound_is_refused},
    ),
    *trt_bugs("slice-trt-scalar-items", SCALAR_ITEMS, {"crash": _concatenates_scalar}),
    *trt_bugs("slice-trt-static-bool", STATIC_BOOL, {"crash": _reshapes_static_bool}),
]


def _has_attributes(case: t.Case) -> bool:
    return all(case.attrs[name] for name in ("starts", "ends", "strides"))


def _reads_empty_attribute(case: t.Case) -> bool:
    return _is_converted(case) and not _has_attributes(case)


def _converts_static(case: t.Case) -> bool:
    return not case.dynamic and _is_converted(case) and _has_attributes(case)


def _static_end_is_not_above_start(case: t.Case) -> bool:
    """The converter wraps the attributes against a batch of 1."""
    if not _converts_static(case):
        return False
    return not all(
        range(cut.size if cut.axis else 1)[cut.start : cut.end] for cut in cuts(case, forms=())
    )


def _cuts_static_batch(case: t.Case) -> bool:
    cuts_batch = _converts_static(case) and 0 in case.attrs["axes"]
    return cuts_batch and not _static_end_is_not_above_start(case)


def _strided_layers(case: t.Case) -> list[tuple[_Layer, bool]]:
    """Every axis of every feed in dynamic mode, and whether a tensor overrides its attributes."""
    if not (case.dynamic and _has_attributes(case)):
        return []
    layers = []
    for cut, read in zip(cuts(case), cuts(case, forms=()), strict=True):
        start, end = (bound + cut.size * (bound < 0) for bound in (read.start, read.end))
        length = -((start - min(end, cut.size)) // read.step)
        layers.append((_Layer(cut, start, length, read.step), read != cut))
    return layers


def _refusals(case: t.Case) -> list[bool]:
    """For each axis that fails the build, whether a tensor overrides its attributes."""
    # With every axis decreased, the converter keeps the first.
    dropped = case.attrs["decrease_axis"][int(decreases_all(case)) :]
    return [
        overridden
        for layer, overridden in _strided_layers(case)[: len(case.attrs["axes"])]
        if layer.refused or (layer.cut.axis in dropped and layer.length != 1)
    ]


def _picks_other_elements(case: t.Case) -> bool:
    return not _refusals(case) and any(
        overridden and layer.indices != layer.cut.by_paddle("strided_slice")
        for layer, overridden in _strided_layers(case)
    )


def _gives_scalar(case: t.Case) -> bool:
    return case.dynamic and _has_attributes(case) and decreases_all(case) and not _refusals(case)


STRIDED_SLICE = [
    *trt_bugs(
        "strided_slice-trt-bound-tensors",
        "The converter ignores bounds given as tensors and reads the attributes, even empty ones.",
        {
            "crash": lambda case: _reads_empty_attribute(case) or any(_refusals(case)),
            "mismatch": _picks_other_elements,
        },
    ),
    *trt_bugs(
        "strided_slice-trt-unclamped",
        "The converter wraps bounds, but clamps no start and adapts no end to a negative stride.",
        {"crash": lambda case: not all(_refusals(case))},
    ),
    *trt_bugs(
        "strided_slice-trt-all-decreased",
        "With every axis decreased the engine gives a scalar, and Paddle's kernel shape [1].",
        {"mismatch": _gives_scalar},
    ),
    *trt_bugs(
        "strided_slice-trt-static-backwards",
        "In static mode the converter demands an end above the start, whatever the stride.",
        {"build-error": _static_end_is_not_above_start},
    ),
    *trt_bugs(
        "strided_slice-trt-static-batch",
        "In static mode the teller accepts the batch axis, which the converter writes to dim -1.",
        {"crash": _cuts_static_batch},
    ),
]

"""How Paddle2ONNX 1.x reads the bounds of the slicing ops, and the known bugs that follow."""

from collections.abc import Iterator
from typing import NamedTuple

import trt_ut as t

from ..bugs import export_bugs
from ..versions import PADDLE_2


class Cut(NamedTuple):
    """The bounds along one axis in one feed."""

    axis: int
    size: int
    start: int
    end: int
    step: int

    def by_onnx(self) -> range:
        return range(self.size)[max(self.start, -self.size) : self.end : self.step]

    def by_paddle(self, op: str) -> range:
        if not PADDLE_2:
            return self.by_onnx()
        end = max(self.end, -self.size) if op == "strided_slice" else self.end
        return self._replace(end=-self.size - 1 if self.step < 0 and end == -1 else end).by_onnx()


def cuts(case: t.Case, forms: tuple[str, ...] = ("Tensor", "TensorList")) -> Iterator[Cut]:
    """Every axis of every feed. `forms` are the bounds' tensor forms, by priority."""
    axes = case.attrs["axes"]

    def bound(name: str, feed: int) -> list[int]:
        for slot in (name.title() + form for form in forms):
            if case.has(slot):
                tensors = [case.input(slot, i) for i in range(len(case.op.inputs[slot]))]
                return [int(value) for each in tensors for value in each.arrays[feed].ravel()]
        return list(case.attrs.get(name, [1] * len(axes)))

    names = ("starts", "ends", "steps" if case.op.type == "set_value" else "strides")
    for feed, x in enumerate(case.input("Input").arrays):
        for axis, *bounds in zip(axes, *(bound(name, feed) for name in names), strict=True):
            yield Cut(axis, x.shape[axis], *bounds)


def _misread(case: t.Case) -> list[Cut]:
    pairs = zip(cuts(case), cuts(case, ("TensorList", "Tensor")), strict=True)
    return [
        got for cut, got in pairs if got != cut and got.by_onnx() != cut.by_paddle(case.op.type)
    ]


def _cannot_squeeze(case: t.Case) -> bool:
    decreased = case.attrs["decrease_axis"]
    return any(cut.axis in decreased and len(cut.by_onnx()) != 1 for cut in _misread(case))


def list_priority_bugs(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-list-priority",
        "Given a bound both as a tensor and as a list of tensors, Paddle2ONNX takes the list.",
        {
            "mismatch": lambda case: _misread(case) and not _cannot_squeeze(case),
            "run-error": _cannot_squeeze,
        },
    )

"""The bounds that a case of a slicing op holds, for the predicates of known bugs."""

from collections.abc import Iterator
from typing import NamedTuple

import trt_ut as t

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


def decreases_all(case: t.Case) -> bool:
    return len(case.attrs["decrease_axis"]) == case.input("Input").rank

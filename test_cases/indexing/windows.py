"""What slice, strided_slice and set_value share: bounds along an axis, and their tensor forms."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import trt_ut as t

from ..sizes import any_rank, item_shape
from ..versions import PADDLE_2

Size = int | t.Dim

INT_MAX = 2**31 - 1
NEGATIVE_AXES = "Paddle 2.6 itself indexes the shape out of bounds for a negative axis."


@dataclass(frozen=True)
class Window:
    """A range along an axis of the given size. It is never empty, whatever the feed."""

    size: Size
    start: Size
    end: Size
    step: int = 1
    decrease: bool = False


def span(size: Size) -> range:
    """Every value that a size can have."""
    return range(size, size + 1) if isinstance(size, int) else range(size.min, size.max + 1)


def length(size: int, start: int, end: int, step: int) -> int:
    """How many elements the bounds select. Backwards, Paddle 2 takes an end of -1 for "no end"."""
    start = max(start, -size)
    return len(range(size)[start : None if PADDLE_2 and step < 0 and end == -1 else end : step])


def extent(w: Window) -> Size:
    """The window's length, or 1, which broadcasts, where no dim can express it."""
    assert isinstance(w.start, int) and isinstance(w.end, int)
    lengths = {size: length(size, w.start, w.end, w.step) for size in span(w.size)}
    if len(set(lengths.values())) == 1:
        return max(lengths.values())
    left_out = {size - count for size, count in lengths.items()}
    return w.size - left_out.pop() if len(left_out) == 1 else 1


def _size(draw: t.Draw, least: int, fixed: bool) -> Size:
    opt = least + draw.integer(0, 2)
    return opt if fixed else t.Dim(least, opt, opt + 2)


def window(draw: t.Draw, step: int = 1, *, decrease: bool = False, fixed: bool = False) -> Window:
    """Constant bounds: counted from either end, or out of range for Paddle to clamp."""
    least = draw.choice(4, 4, 3, 5, 2, 2 if step < 0 else 1)
    size = _size(draw, least, fixed)
    if decrease:
        start = draw.axis(least)
        return Window(size, start, INT_MAX if start == -1 else start + 1, decrease=True)
    above = draw.choice(span(size)[-1], span(size)[-1] + 2, INT_MAX)
    below = -span(size)[-1] - 2
    low = draw.integer(0, least - 1 - (step < 0))
    high = draw.integer(low + 1, least - (step < 0))
    if step > 0:
        start = draw.choice(low, low, low, low - least, low - least, below)
        end = draw.choice(high, high, above, high - least or above, high - least or above)
    else:
        start = draw.choice(high, high - least, above)
        end = draw.choice(low, low - least, -1, below)
    if not all(length(each, start, end, step) for each in span(size)):
        end = above if step > 0 else -1 if PADDLE_2 else below
    return Window(size, start, end, step)


def moving_window(draw: t.Draw, starts: bool, ends: bool, step: int, decrease: bool) -> Window:
    """Bounds for tensors to hold: the chosen ones change from feed to feed. `step` is positive."""
    size = _size(draw, 6, fixed=draw.flag())
    start = t.Dim(0, draw.integer(0, 2), 2)
    if decrease:
        return Window(size, start, start + 1, decrease=True)
    end = t.Dim(3, draw.integer(3, 6), 6)
    kind = draw.choice(*["inside"] * 4, "from the end", "beyond")
    if kind == "from the end":
        return Window(size, start - 6 if starts else -5, end // 2 - 4 if ends else -1, step)
    if kind == "beyond" and ends:
        end += 4
    return Window(size, start if starts else 1, end if ends else 4, step)


def sliced_shape(draw: t.Draw, rank: int, windows: dict[int, Window], fixed: bool) -> list[Size]:
    """The windows' sizes at their axes, and new dims, or `fixed` sizes, at the others."""
    draw.never_empty(*(each.size for each in windows.values()))
    others = [dim.opt if fixed else dim for dim in draw(t.shapes(rank))]
    return [windows[axis].size if axis in windows else others[axis] for axis in range(rank)]


def bound_arguments(
    draw: t.Draw, name: str, values: Sequence[Size], form: str, decoy: int
) -> dict[str, Any]:
    """Starts, ends or steps as an "attribute", a "tensor", a "list" of tensors or "both" of those.

    Each form that Paddle must pass over holds `decoy`, or the placeholder of exported models.
    """
    if form == "attribute":
        return {name: list(values)}
    dtype = draw.choice(*["int32"] * 15, "int64")
    weight = not draw.flag(4) if dtype == "int64" else draw.flag(10)
    shape, exported = item_shape(draw, scalar_one_in=8), draw.flag(4)
    slot, decoys = f"{name.title()}Tensor", [decoy] * len(values)
    arguments: dict[str, Any] = {name: decoys}
    if exported:
        arguments[name] = [-1] * len(values) if form == "list" else []
    if form != "list":
        arguments[slot] = any_rank(draw, t.constant(list(values), dtype, weight=weight))
    if form != "tensor":
        items = values if form == "list" else decoys
        tensors = [t.constant(item, dtype, weight=weight) for item in items]
        arguments[f"{slot}List"] = [replace(each, shape=shape) for each in tensors]
    return arguments


class SliceTest(t.TrtLayerAutoScanTest):
    #: The steps to draw from; none for an op that has no strides.
    steps: tuple[int, ...] = ()
    #: How often the bounds are attributes alone, against once for tensor forms.
    attribute_odds = 1
    no_effect = {"negative axes": NEGATIVE_AXES, "negative decrease_axis": NEGATIVE_AXES}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        forms = ["attribute"] * 3
        if draw.flag(self.attribute_odds + 1):
            usual = draw.choice(*["tensor", "list"] * 6, "both")
            forms = [draw.choice(*[usual] * 7, "attribute", "attribute", "list") for _ in forms]
        starts, ends = (form != "attribute" for form in forms[:2])
        moving = (starts or ends) and not draw.flag(8)
        dtype, rank = draw(t.ANY_DTYPE), draw.choice(2, 1, 2, 3, 3, 4, 4, 5)
        windows = {}
        for axis in draw.axes(rank, negative=False)[: draw.choice(1, 1, 2, 3)]:
            step, decrease = draw.choice(*self.steps or (1,)), draw.flag(4)
            if moving and step > 0:
                windows[axis] = moving_window(
                    draw, starts, ends, step, decrease and starts and ends
                )
            else:
                windows[axis] = window(draw, step, decrease=decrease, fixed=draw.flag(4))
        shape = sliced_shape(draw, rank, windows, fixed=moving and not draw.flag(3))
        chosen = windows.values()
        arguments = {
            **bound_arguments(draw, "starts", [w.start for w in chosen], forms[0], 0),
            **bound_arguments(draw, "ends", [w.end for w in chosen], forms[1], 100),
        }
        if self.steps:
            arguments |= bound_arguments(draw, "strides", [w.step for w in chosen], forms[2], 1)
        from_tensors = any(slot[0].isupper() for slot in arguments)
        if self.steps and (from_tensors or any(w.decrease for w in chosen)):
            draw.never_empty(*shape)  # Paddle would leave the shape unknown, or drop a dim of 0
        return self.program(
            Input=t.TensorConfig(tuple(shape), dtype),
            axes=list(windows),
            infer_flags=[-1 if from_tensors else 1] * len(windows),
            decrease_axis=sorted(axis for axis, w in windows.items() if w.decrease),
            **arguments,
        )

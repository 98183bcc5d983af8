"""The base of reshape and reshape2."""

from functools import reduce
from operator import mul

import trt_ut as t

from ..versions import PADDLE_2
from .draws import Size, list_argument, small_shape


def _grouped(draw: t.Draw, factors: list[t.Dim]) -> list[Size]:
    """A shape with the factors' product: neighbours merge, and a dim of 1 may come between."""
    groups: list[list[t.Dim]] = []
    for factor in factors:
        if groups and draw.flag(3):
            groups[-1].append(factor)
        else:
            groups.append([factor])
    shape: list[Size] = [reduce(mul, group) for group in groups]
    if draw.flag(4):
        shape.insert(draw.integer(0, len(shape)), 1)
    return shape


class Reshape(t.TrtLayerAutoScanTest):
    empty_cases = not PADDLE_2
    dtypes = t.ANY_DTYPE

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice(*["attribute"] * 9, *["tensor"] * 5, "list")
        dtype, copies, infers = (
            draw(self.dtypes),
            draw.flag(),
            draw.flag(3 if form != "attribute" else 2),
        )
        factors = small_shape(draw, draw.choice(2, 1, 2, 3, 3, 3, 4, 4, 4, 5, 0))
        source = _grouped(draw, factors)
        if factors and draw.flag(3):
            factors.append(factors.pop(draw.integer(0, len(factors) - 1)))
        target = _grouped(draw, factors)
        for index, size in enumerate(source[: len(target)]):
            if copies and target[index] is size:
                target[index] = 0
        if 0 in target:  # for an empty input, Paddle takes 0 for a size and copies nothing
            draw.never_empty(*source)
        if infers and target:
            target[draw.integer(0, len(target) - 1)] = -1
        # Static shape inference takes the output's rank from the attribute.
        decoy = [-1] * len(target)
        if form == "tensor":
            decoy = [-1] + [1] * (len(target) - 1) if draw.flag() else []
        names = ("shape", "Shape", "ShapeTensor")
        shape = list_argument(draw, form, names, target, decoy)
        return self.program(X=t.TensorConfig(tuple(source), dtype), **shape)

"""What the ops on two operands that broadcast share."""

from collections.abc import Sequence
from typing import Any

import trt_ut as t

from ..unary.pointwise import NUMBERS, draw_dtype
from ..versions import PADDLE_2
from .operands import Recipe, broadcast_shapes


class BinaryTest(t.TrtLayerAutoScanTest):
    empty_cases = True
    dtypes: Sequence[str] = NUMBERS
    rare_dtypes: Sequence[str] = ()
    has_axis = True
    #: Whether the shorter operand must fit the last dims too, wherever `axis` puts it.
    infers_from_last_dims = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        any_axis = self.has_axis and draw.flag(7)
        square = draw.flag(6) or (any_axis and self.infers_from_last_dims)
        weight, twice = draw.choice("", "", "", "", "Y", "Y", "Y", "X"), draw.flag(8)
        attributes = self.extra_attributes(draw)
        dtype = draw_dtype(draw, self.dtypes, self.rare_dtypes)
        x_values, y_values = self.recipes(draw, dtype)
        x_shape, y_shape, axis = broadcast_shapes(draw, any_axis=any_axis, square=square)
        if PADDLE_2 and x_shape != y_shape:  # it cannot broadcast an empty tensor
            draw.never_empty(*x_shape, *y_shape)
        x = t.TensorConfig(x_shape, dtype, x_values, weight=weight == "X")
        y = t.TensorConfig(y_shape, dtype, y_values, weight=weight == "Y")
        # Each quantized slot needs a tensor of its own.
        if twice and not (weight or self.quantized) and (x_shape, x_values) == (y_shape, y_values):
            y = x
        return self.program(X=x, Y=y, axis=axis if self.has_axis else None, **attributes)

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        """The values of X and of Y."""
        return t.Values(), t.Values()

    def extra_attributes(self, draw: t.Draw) -> dict[str, Any]:
        return {}

    def must_convert(self, case: t.Case) -> bool:
        operands = case.input("X"), case.input("Y")
        plain = all(each.rank and each.dtype in ("float32", "float16") for each in operands)
        return case.dynamic and plain and self.has_axis and case.attrs["axis"] == -1

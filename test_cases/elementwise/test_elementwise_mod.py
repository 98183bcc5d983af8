import trt_ut as t

from ..unary.pointwise import WIDE
from .binary import BinaryTest
from .operands import Recipe, divisors, on_grid


class TestElementwiseMod(BinaryTest):
    op = "elementwise_mod"
    dtypes = ("float32", "int32") * 50 + WIDE

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        return on_grid, divisors(on_grid)

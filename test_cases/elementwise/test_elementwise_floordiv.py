import trt_ut as t

from ..unary.pointwise import NARROW, WIDE
from .binary import BinaryTest
from .operands import Recipe, divisors, on_grid


class TestElementwiseFloordiv(BinaryTest):
    op = "elementwise_floordiv"
    dtypes = ("int32",) * 75 + ("float32",) * 25 + WIDE
    rare_dtypes = NARROW

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        # The least value of a type overflows when divided by -1.
        return t.Values(-127, 127) if dtype in NARROW else on_grid, divisors(on_grid)

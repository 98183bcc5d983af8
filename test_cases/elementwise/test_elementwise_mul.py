import trt_ut as t

from .binary import BinaryTest
from .operands import Recipe


class TestElementwiseMul(BinaryTest):
    op = "elementwise_mul"
    non_finite_cases = True
    rare_dtypes = ("bool",)

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        values = t.Values(large=1 << 15)  # a product still fits int32
        return values, values

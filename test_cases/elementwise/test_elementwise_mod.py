import trt_ut as t

from ..bugs import export_bugs
from ..unary.pointwise import WIDE
from .binary import BinaryTest
from .exports import axis_matters
from .operands import Recipe, divisors, on_grid


class TestElementwiseMod(BinaryTest):
    op = "elementwise_mod"
    dtypes = ("float32", "int32") * 50 + WIDE
    known_bugs = export_bugs(
        "elementwise_mod-axis",
        "The export ignores axis, and aligns the last dims.",
        dict.fromkeys(("mismatch", "build-error", "run-error"), axis_matters),
    )

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        return on_grid, divisors(on_grid)

import numpy as np

import trt_ut as t

from ..bugs import export_bugs
from ..unary.exports import has_integers
from ..unary.pointwise import NARROW, WIDE
from .binary import BinaryTest
from .exports import aligned, misaligned, reshapes_y
from .operands import Recipe, divisors, on_grid
from .trt_bugs import FLOORDIV


def _loses_digits(case: t.Case) -> bool:
    return has_integers(case) and any(
        (np.floor(x.astype(np.float32) / y.astype(np.float32)).astype(x.dtype) != x // y).any()
        for x, y in aligned(case)
    )


class TestElementwiseFloordiv(BinaryTest):
    op = "elementwise_floordiv"
    dtypes = ("int32",) * 75 + ("float32",) * 25 + WIDE
    rare_dtypes = NARROW
    known_bugs = [
        *export_bugs(
            "elementwise_floordiv-axis",
            "With an axis, Y is reshaped to a constant shape that has that many dims too many, "
            "and assumes that Y is the shorter operand and has at most one dynamic dim.",
            dict.fromkeys(
                ("mismatch", "build-error", "run-error", "crash"),
                lambda case: misaligned(case) or (reshapes_y(case) and case.attrs["axis"] > 0),
            ),
            backends={"crash": "onnxruntime"},
        ),
        *export_bugs(
            "elementwise_floordiv-large-integers",
            "The export computes on integers as float32.",
            {"mismatch": _loses_digits},
        ),
        *FLOORDIV,
    ]

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        # The least value of a type overflows when divided by -1.
        return t.Values(-127, 127) if dtype in NARROW else on_grid, divisors(on_grid)

import math

import numpy as np

import trt_ut as t

from ..bugs import trt_bugs
from .products import LARGE_PRODUCTS, Shape, factors, side

_SPLIT = ((128, 64, 96), (64, 96, 768))  # further dims multiply the inner size


def _unflattened(case: t.Case) -> set[str]:
    """How the feeds go wrong if Y is taken for a batch of matrices."""
    if not case.dynamic or case.input("Y").rank < 3:
        return set()
    rows, inner = case.attrs["x_num_col_dims"], case.attrs["y_num_col_dims"]
    outcomes = set()
    for x, y in zip(case.input("X").arrays, case.input("Y").arrays, strict=True):
        x = x.reshape(*x.shape[:rows], math.prod(x.shape[rows:])).astype(float)
        wanted = np.tensordot(x, y.reshape(-1, *y.shape[inner:]), 1)
        try:
            got = x @ y
        except ValueError:
            outcomes.add("crash")
            continue
        # The engine drops trailing dims of 1 that the output was not declared with.
        while got.ndim > wanted.ndim and got.shape[-1] == 1:
            got = got[..., 0]
        if got.shape != wanted.shape or not np.allclose(got, wanted, equal_nan=True):
            outcomes.add("mismatch")
    return outcomes


class TestMul(t.TrtLayerAutoScanTest):
    op = "mul"
    large_cases = True
    empty_cases = True
    quantized = {"X": None, "Y": -1}
    known_bugs = trt_bugs(
        "mul-trt-unflattened",
        "The pass that maps mul to matrix_multiply drops y_num_col_dims, so Y is not flattened.",
        {
            "crash": lambda case: "crash" in _unflattened(case),
            "mismatch": lambda case: "mismatch" in _unflattened(case),
        },
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        def group(*counts: int) -> list[t.Dim]:
            count = draw.choice(*counts)
            return [side(draw)] if count == 1 else [draw(t.dims(1, 3)) for _ in range(count)]

        rows, inner, columns = group(1, 1, 2), group(1, 1, 2, 3), group(1, 1, 1, 1, 2)
        rows[0], inner[0], columns[0] = draw.enlarge(
            [rows[0], inner[0], columns[0]], *(_SPLIT if len(inner) > 1 else LARGE_PRODUCTS)
        )
        draw.never_empty(*inner, *columns)
        # Both operands are flattened to matrices, so they may split the inner size differently.
        x_inner: Shape = inner
        y_inner: Shape = inner[::-1]
        if len(inner) > 1 and not draw.flag(3):
            # Paddle's shape check multiplies the -1 of a dynamic dim, so these sizes are fixed.
            x_inner, y_inner = [dim.opt for dim in inner], [math.prod(dim.opt for dim in inner)]
        x, y = factors(draw, [*rows, *x_inner], [*y_inner, *columns], draw(t.FLOAT))
        return self.program(X=x, Y=y, x_num_col_dims=len(rows), y_num_col_dims=len(y_inner))

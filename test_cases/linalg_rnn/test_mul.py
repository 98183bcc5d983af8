import math

import trt_ut as t

from .products import LARGE_PRODUCTS, Shape, factors, side

_SPLIT = ((128, 64, 96), (64, 96, 768))  # further dims multiply the inner size


class TestMul(t.TrtLayerAutoScanTest):
    op = "mul"
    large_cases = True
    empty_cases = True
    quantized = {"X": None, "Y": -1}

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

from dataclasses import replace
from functools import partial
from typing import Any

from hypothesis import assume

import trt_ut as t

from ..versions import PADDLE_2
from .products import Size, batch_dims, factors, matrix, sides

_ONEDNN = "use_mkldnn use_quantizer mkldnn_data_type Scale_x Scale_y Scale_out force_fp32_output"


def _scores(inner: Size, feed: t.Feed) -> Any:
    """Factors of sums near 100,000. They are positive, so no order of adding exceeds the sum."""
    return t.Values()(replace(feed, kind="positive")) * (1e5 / feed.size(inner)) ** 0.5


class TestMatmul(t.TrtLayerAutoScanTest):
    op = "matmul"
    large_cases = True
    huge_cases = True
    quantized = {"X": None, "Y": -1}
    no_effect = {
        **dict.fromkeys(_ONEDNN.split(), "Only oneDNN's kernel reads it."),
        "head_number": "It exists only in builds with MKL and without CUDA.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        trans_x, trans_y = draw.flag(3), draw.flag(3)
        alpha = draw.choice(1.0, 1.0, 1.0, 0.125, -1.5, 1.0009)
        vector = draw.choice(*[""] * 8, "x", "y", "xy")
        # Batch dims do not broadcast here: they are equal, or one operand has none.
        batched = draw.choice("xy", "xy", "x", "y")
        *batch, rows, shared, columns = sides(draw, batch_dims(draw))
        # A vector is a row of X or a column of Y, so transposing it leaves an inner size of 1.
        # Paddle 3 ignores the flag of a vector.
        outer_x = PADDLE_2 and "x" in vector and trans_x
        outer_y = PADDLE_2 and "y" in vector and trans_y
        inner: Size = 1 if outer_x or outer_y else shared
        x = matrix(batch if "x" in batched else (), rows, inner, trans_x)
        y = matrix(batch if "y" in batched else (), inner, columns, trans_y)
        # Paddle drops a transposed vector's dim if it is 1, so there it is at least 2.
        if "x" in vector:
            x = (rows + 1 if outer_x else inner,)
        if "y" in vector:
            y = (columns + 1 if outer_y else inner,)
        left, right = factors(draw, x, y, draw(t.FLOAT))
        if draw.values == "huge":  # as attention's scores, which fit half only once they are scaled
            assume(0 < alpha < 1)
            left, right = (replace(each, values=partial(_scores, inner)) for each in (left, right))
        return self.program(X=left, Y=right, transpose_X=trans_x, transpose_Y=trans_y, alpha=alpha)

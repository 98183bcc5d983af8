import math

import trt_ut as t

from ..sizes import with_long_axis
from .parameters import EPSILONS, scale_and_bias


class TestLayerNorm(t.TrtLayerAutoScanTest):
    op = "layer_norm"
    outputs = ("Y",)
    large_cases = True
    empty_cases = True
    huge_cases = True
    no_effect = {"negative begin_norm_axis": "Paddle rejects an axis below 1."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        statistics, keep_dtype = draw.flag(40), not draw.flag()
        x = draw(t.tensors(rank=(2, 5)))
        axis = draw.integer(1, x.rank - 1)
        x = with_long_axis(draw, x, -1, ((128, 768), (784, 96), (32, 4096)))
        draw.never_empty(*x.shape[axis:])
        return self.program(
            X=x,
            **scale_and_bias(draw, math.prod(x.shape[axis:]), x.dtype, keep_dtype=keep_dtype),
            begin_norm_axis=axis,
            epsilon=draw.choice(*EPSILONS),
            outputs=("Y", "Mean", "Variance") if statistics else None,
        )

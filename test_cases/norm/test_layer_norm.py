import math

import trt_ut as t

from ..bugs import overflow_bugs
from ..sizes import with_long_axis
from .layer_trt_bugs import LAYER_NORM
from .parameters import EPSILONS, scale_and_bias


def _squares_overflow(case: t.Case) -> bool:
    x = case.input("X")
    axes = tuple(range(case.attrs["begin_norm_axis"], x.rank))
    far = any(a.size and abs(a - a.mean(axes, float, keepdims=True)).max() >= 256 for a in x.arrays)
    return far and case.op.outputs["Y"][0] in case.outputs


class TestLayerNorm(t.TrtLayerAutoScanTest):
    op = "layer_norm"
    outputs = ("Y",)
    large_cases = True
    empty_cases = True
    huge_cases = True
    no_effect = {"negative begin_norm_axis": "Paddle rejects an axis below 1."}
    known_bugs = LAYER_NORM + overflow_bugs(
        op,
        "The export squares each deviation from the mean, which overflows half from 256 on.",
        _squares_overflow,
    )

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

import math

import trt_ut as t

from .parameters import EPSILONS, draw_shape, scale_and_bias


class TestGroupNorm(t.TrtLayerAutoScanTest):
    op = "group_norm"
    outputs = ("Y",)
    large_cases = True
    empty_cases = True
    huge_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        channels_last, dtype, statistics = draw.flag(40), draw(t.FLOAT), draw.flag(40)
        groups = draw.choice(1, 2, 3, 4)
        shape, channels = draw_shape(draw, groups * draw.choice(1, 2, 3, 8), channels_last)
        groups = math.gcd(32, channels) if draw.large else groups
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **scale_and_bias(draw, channels, dtype, keep_dtype=False),
            groups=groups,
            epsilon=draw.choice(*EPSILONS, 0.5),
            data_layout="NHWC" if channels_last else "NCHW",
            outputs=("Y", "Mean", "Variance") if statistics else None,
        )

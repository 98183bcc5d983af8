import trt_ut as t

from .parameters import EPSILONS, draw_shape, scale_and_bias


class TestInstanceNorm(t.TrtLayerAutoScanTest):
    op = "instance_norm"
    outputs = ("Y",)

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, channels = draw(t.FLOAT), draw(t.dims())
        return self.program(
            X=t.TensorConfig(draw_shape(draw, channels, last=False), dtype),
            **scale_and_bias(draw, channels, dtype),
            epsilon=draw.choice(*EPSILONS),
        )

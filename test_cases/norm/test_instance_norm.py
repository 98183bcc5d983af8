import trt_ut as t

from ..versions import PADDLE_2
from .parameters import EPSILONS, draw_shape, scale_and_bias


class TestInstanceNorm(t.TrtLayerAutoScanTest):
    op = "instance_norm"
    outputs = ("Y",)
    large_cases = True
    empty_cases = not PADDLE_2
    huge_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw(t.FLOAT)
        shape, channels = draw_shape(draw, draw(t.dims()), last=False)
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **scale_and_bias(draw, channels, dtype),
            epsilon=draw.choice(*EPSILONS),
        )

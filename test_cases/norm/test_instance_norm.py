import trt_ut as t

from ..bugs import export_bugs
from .channel_trt_bugs import INSTANCE_NORM
from .parameters import EPSILONS, draw_shape, scale_and_bias


class TestInstanceNorm(t.TrtLayerAutoScanTest):
    op = "instance_norm"
    outputs = ("Y",)
    known_bugs = INSTANCE_NORM + export_bugs(
        "instance_norm-rank-2",
        "A matrix reaches InstanceNormalization, which needs a spatial dim.",
        {"run-error": lambda case: case.input("X").rank == 2},
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, channels = draw(t.FLOAT), draw(t.dims())
        return self.program(
            X=t.TensorConfig(draw_shape(draw, channels, last=False), dtype),
            **scale_and_bias(draw, channels, dtype),
            epsilon=draw.choice(*EPSILONS),
        )

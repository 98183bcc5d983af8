import trt_ut as t

from ..versions import PADDLE_2
from .products import batch_dims, invertible


class TestInverse(t.TrtLayerAutoScanTest):
    op = "inverse"
    outputs = ("Output",)
    empty_cases = not PADDLE_2

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, size = draw(t.FLOAT), draw(t.dims(1, 8))
        return self.program(
            Input=t.TensorConfig((*batch_dims(draw), size, size), dtype, invertible)
        )

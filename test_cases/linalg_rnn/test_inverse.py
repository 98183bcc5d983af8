import trt_ut as t

from .products import batch_dims, invertible


class TestInverse(t.TrtLayerAutoScanTest):
    op = "inverse"
    outputs = ("Output",)

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, size = draw(t.FLOAT), draw(t.dims(1, 8))
        return self.program(
            Input=t.TensorConfig((*batch_dims(draw), size, size), dtype, invertible)
        )

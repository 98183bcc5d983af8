import trt_ut as t

from .products import FACTORS, batch_dims, broadcast, invertible


class TestSolve(t.TrtLayerAutoScanTest):
    op = "solve"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        right = draw.choice("matrices", "matrices", "matrices", "vector", "vectors")
        dtype, batch, size = draw(t.FLOAT), batch_dims(draw, most=2), draw(t.dims(1, 6))
        x_batch = broadcast(draw, batch) if right == "matrices" else batch
        if right == "matrices":
            shape = (*broadcast(draw, batch), size, draw(t.dims()))
        else:
            shape = (size,) if right == "vector" else (*batch, size)
        x = t.TensorConfig((*x_batch, size, size), dtype, invertible)
        return self.program(X=x, Y=draw.operand(t.TensorConfig(shape, dtype, FACTORS), one_in=5))

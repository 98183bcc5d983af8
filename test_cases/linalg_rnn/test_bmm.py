import trt_ut as t

from .products import factors, side


class TestBmm(t.TrtLayerAutoScanTest):
    op = "bmm"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        batch, rows, inner, columns = draw(t.dims()), side(draw), side(draw), side(draw)
        x, y = factors(draw, (batch, rows, inner), (batch, inner, columns), draw(t.FLOAT))
        return self.program(X=x, Y=y)

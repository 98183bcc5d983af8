import trt_ut as t

from .products import factors, sides


class TestBmm(t.TrtLayerAutoScanTest):
    op = "bmm"
    large_cases = True
    empty_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        batch, rows, inner, columns = sides(draw, [draw(t.dims())])
        draw.never_empty(inner)  # Paddle would leave the result unwritten
        x, y = factors(draw, (batch, rows, inner), (batch, inner, columns), draw(t.FLOAT))
        return self.program(X=x, Y=y)

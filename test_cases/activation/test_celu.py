import trt_ut as t

from ..unary.pointwise import PointwiseTest


class TestCelu(PointwiseTest):
    op = "celu"
    huge_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        alpha = draw.choice(1.0, 0.5, 2.0, 0.1, -1.0)
        # With a negative alpha, the result grows exponentially as the input falls.
        values = t.Values(low=-10) if alpha < 0 else t.Values()
        return self.program(X=draw(t.tensors(dtypes=self.dtypes, values=values)), alpha=alpha)

import trt_ut as t

from ..unary.pointwise import PointwiseTest


class TestHardSigmoid(PointwiseTest):
    op = "hard_sigmoid"
    huge_cases = True
    infinite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        slope, offset = draw.choice(0.2, 1 / 6, 1.5, -0.5, 0.0), draw.choice(0.5, 0.0, 1.25, -0.25)
        # An infinity times zero is NaN, and what a clamp makes of NaN is left open.
        values = t.Values() if slope else t.Values(-1000, 1000)
        x = draw(t.tensors(dtypes=self.dtypes, values=values))
        return self.program(X=x, slope=slope, offset=offset)

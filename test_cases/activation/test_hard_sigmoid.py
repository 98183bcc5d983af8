from hypothesis import assume

import trt_ut as t

from ..unary.pointwise import PointwiseTest


class TestHardSigmoid(PointwiseTest):
    op = "hard_sigmoid"
    huge_cases = True
    infinite_cases = True
    attributes = {"slope": (0.2, 1 / 6, 1.5, -0.5, 0.0), "offset": (0.5, 0.0, 1.25, -0.25)}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        program = super().sample_program(draw)
        # An infinity times zero is NaN, and what a clamp makes of NaN is left open.
        assume(draw.values != "infinite" or program.ops[0].attrs["slope"])
        return program

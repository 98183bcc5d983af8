import math

import trt_ut as t


class TestPNorm(t.TrtLayerAutoScanTest):
    op = "p_norm"
    no_effect = {"epsilon": "Only the gradient reads it."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        keepdim, asvector = draw.flag(), draw.flag(4)
        order = draw.choice(2.0, 2.0, 1.0, 3.0, 1.5, 0.5, 0.0, -1.0, math.inf, -math.inf)
        # The bounds keep powers within half's range; an order below 1 grows with the count.
        values = t.Values(-8, 8, gap=0.125 if order == -1 else 0)
        rank = (1, 1 if asvector and order == 0.5 else 4)
        x = draw(t.tensors(rank, values=values))
        axis = draw.axis(x.rank)
        return self.program(X=x, porder=order, axis=axis, keepdim=keepdim, asvector=asvector)

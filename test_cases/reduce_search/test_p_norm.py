import math

from hypothesis import assume

import trt_ut as t

from ..sizes import with_long_axis
from ..versions import PADDLE_2


class TestPNorm(t.TrtLayerAutoScanTest):
    op = "p_norm"
    large_cases = True
    empty_cases = not PADDLE_2
    huge_cases = True
    no_effect = {"epsilon": "Only the gradient reads it."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        keepdim, asvector = draw.flag(), draw.flag(4) and not draw.large
        order = draw.choice(2.0, 2.0, 1.0, 3.0, 1.5, 0.5, 0.0, -1.0, math.inf, -math.inf)
        assume(draw.values == "plain" or 1 < order < math.inf)  # where a root undoes the power

        def values(feed: t.Feed) -> object:
            """Numbers whose powers neither overflow nor underflow, but in a huge case."""
            if draw.values == "huge":
                return t.Values(gap=0.125)(feed)
            away_from_zero = order == -1 or (feed.half and 1 < order < math.inf)
            return t.Values(-8, 8, gap=0.125 * away_from_zero)(feed)

        # With an order below 1 the norm grows faster than the count, and soon leaves half's range.
        rank = (1, 1 if asvector and order == 0.5 else 4)
        x = draw(t.tensors(rank, values=values))
        axis = draw.axis(x.rank)
        x = with_long_axis(draw, x, axis)
        if not 0 < order < math.inf:  # only a sum of powers has a value for no elements
            draw.never_empty(*(x.shape if asvector else [x.shape[axis]]))
        return self.program(X=x, porder=order, axis=axis, keepdim=keepdim, asvector=asvector)

import math

from hypothesis import assume

import trt_ut as t

from ..bugs import export_bugs, overflow_bugs
from ..sizes import with_long_axis
from ..versions import PADDLE_2


def _needs_own_formula(case: t.Case) -> bool:
    arrays, order = case.input("X").arrays, float(case.attrs["porder"])
    counts_one = all(x.shape[case.attrs["axis"]] == 1 and x.all() for x in arrays)
    return math.isinf(order) or (order == 0 and not counts_one)


def _spans_other_axes(case: t.Case) -> bool:
    x = case.input("X")
    wider = any(each.size > each.shape[case.attrs["axis"]] for each in x.arrays)
    return bool(case.attrs["asvector"] and (wider or (x.rank > 1 and not case.attrs["keepdim"])))


def _sum_overflows(case: t.Case) -> bool:
    if not 1 < (order := float(case.attrs["porder"])) < math.inf:
        return False
    sums = ((abs(x.astype(float)) ** order).sum(case.attrs["axis"]) for x in case.input("X").arrays)
    return any(((each > 65504) & (each < 65504**order)).any() for each in sums)


class TestPNorm(t.TrtLayerAutoScanTest):
    op = "p_norm"
    large_cases = True
    empty_cases = not PADDLE_2
    huge_cases = True
    no_effect = {"epsilon": "Only the gradient reads it."}
    known_bugs = [
        *export_bugs(
            "p_norm-special-order",
            "Paddle2ONNX uses the power formula for the orders 0, inf and -inf too.",
            {"mismatch": _needs_own_formula},
        ),
        *export_bugs(
            "p_norm-asvector", "Paddle2ONNX ignores asvector.", {"mismatch": _spans_other_axes}
        ),
        *overflow_bugs(
            op,
            "The export takes the root last, and the sum of the powers overflows half before it.",
            _sum_overflows,
        ),
    ]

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

import numpy as np

import trt_ut as t

from ..bugs import export_bugs
from ..unary.exports import has_integers
from ..unary.pointwise import NUMBERS
from ..versions import PADDLE_2


def _loses_digits(case: t.Case) -> bool:
    count = len(case.op.inputs["X"])
    if count == 1 or not has_integers(case):
        return False
    terms = [case.input("X", position).values for position in range(count)]
    exported = sum(term.astype(np.float32) for term in terms)
    return bool(np.any(np.asarray(exported, np.int64) != sum(terms)))


class TestSum(t.TrtLayerAutoScanTest):
    op = "sum"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    no_effect = dict.fromkeys(("use_mkldnn", "mkldnn_data_type"), "It only picks a oneDNN kernel.")
    known_bugs = export_bugs(
        "sum-large-integers",
        "The export computes on integers as float32.",
        {"mismatch": _loses_digits},
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        count, repeat = draw.choice(2, 1, 3, 5), draw.flag(5)
        x = draw(t.tensors(dtypes=NUMBERS))
        terms = [draw.operand(x, 4) for _ in range(count - 1)]
        terms.insert(draw.integer(0, count - 1), x)
        return self.program(X=[*terms, x] if repeat else terms)

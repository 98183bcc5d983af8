import trt_ut as t

from ..unary.pointwise import NUMBERS
from ..versions import PADDLE_2


class TestSum(t.TrtLayerAutoScanTest):
    op = "sum"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    no_effect = dict.fromkeys(("use_mkldnn", "mkldnn_data_type"), "It only picks a oneDNN kernel.")

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        count, repeat = draw.choice(2, 1, 3, 5), draw.flag(5)
        x = draw(t.tensors(dtypes=NUMBERS))
        terms = [draw.operand(x, 4) for _ in range(count - 1)]
        terms.insert(draw.integer(0, count - 1), x)
        return self.program(X=[*terms, x] if repeat else terms)

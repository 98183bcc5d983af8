import trt_ut as t

from ..versions import PADDLE_2


class TestStack(t.TrtLayerAutoScanTest):
    op = "stack"
    outputs = ("Y",)
    empty_cases = not PADDLE_2

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        repeats = draw.flag(6)
        first = draw(t.tensors(rank=(0, 4), dtypes=t.ANY_DTYPE))
        parts = [first]
        for _ in range(draw.choice(1, 1, 1, 2, 2, 3, 0)):
            part = draw.operand(t.TensorConfig(first.shape, first.dtype), one_in=5)
            parts.insert(0 if draw.flag(3) else len(parts), part)
        return self.program(X=parts + [first] * repeats, axis=draw.axis(first.rank + 1))

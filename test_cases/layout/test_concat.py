import trt_ut as t

from ..versions import PADDLE_2
from .draws import any_axis, integers


class TestConcat(t.TrtLayerAutoScanTest):
    op = "concat"
    empty_cases = not PADDLE_2  # whose own kernel segfaults on an empty part
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        tensor_axis, repeats = draw.flag(50), draw.flag(6)
        first = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        axis = any_axis(draw, first.rank)
        parts = [first]
        for _ in range(draw.choice(*(1, 1, 2, 2, 3) * 4, 0)):
            shape = list(first.shape)
            shape[axis] = shape[axis] if draw.flag(3) else draw(t.dims())
            part = draw.operand(t.TensorConfig(tuple(shape), first.dtype), one_in=5)
            parts.insert(0 if draw.flag(3) else len(parts), part)
        parts += [first] * repeats
        if tensor_axis:
            other = (axis + 1) % first.rank
            return self.program(X=parts, AxisTensor=integers(draw, [axis]), axis=other)
        return self.program(X=parts, axis=axis)

    def must_convert(self, case: t.Case) -> bool:
        return case.dynamic and not case.has("AxisTensor")

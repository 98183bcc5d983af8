import trt_ut as t

from ..sizes import any_rank
from ..versions import PADDLE_2


class TestGather(t.TrtLayerAutoScanTest):
    op = "gather"
    empty_cases = True
    non_finite_cases = True
    no_effect = {"negative axis": "Paddle 2.6 itself reads out of bounds for a negative axis."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        # For a negative axis Paddle 2.6 reads outside the shape, then raises or gives garbage.
        axis = draw.integer(0, x.rank - 1)
        draw.never_empty(*(x.shape if PADDLE_2 else x.shape[:axis]))
        count = draw(t.dims())
        shape = draw.choice((count,), (count,), (count,), (), *[(count, 1)] * (axis == 0))
        index = t.TensorConfig(shape, draw(t.INDEX_DTYPES), t.Indices(into=x.shape[axis]))
        x, index = draw.operand(x, one_in=8), draw.operand(index)
        if draw.flag(5):
            draw.never_empty(count, *x.shape)  # Paddle would shape the result as for axis 0
            given = draw.operand(any_rank(draw, t.constant(axis, draw(t.INDEX_DTYPES))), one_in=2)
            return self.program(X=x, Index=index, Axis=given, axis=(axis + 1) % x.rank)
        return self.program(X=x, Index=index, axis=axis)

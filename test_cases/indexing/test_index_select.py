import trt_ut as t

from ..versions import PADDLE_2


class TestIndexSelect(t.TrtLayerAutoScanTest):
    op = "index_select"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        dim = draw.axis(x.rank)
        index = t.TensorConfig((draw(t.dims()),), draw(t.INDEX_DTYPES), t.Indices(x.shape[dim]))
        if PADDLE_2:
            draw.never_empty(*index.shape)
        return self.program(X=draw.operand(x, one_in=8), Index=draw.operand(index), dim=dim)

import trt_ut as t


class TestScatterNdAdd(t.TrtLayerAutoScanTest):
    op = "scatter_nd_add"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 4), dtypes=t.NUMERIC))
        depth = draw.integer(1, x.rank)
        batch = tuple(draw(t.dims()) for _ in range(draw.choice(1, 1, 2, 0)))
        index = t.TensorConfig((*batch, depth), draw(t.INDEX_DTYPES), t.Indices(into=x))
        updates = t.TensorConfig((*batch, *x.shape[depth:]), x.dtype)
        return self.program(X=x, Index=draw.operand(index), Updates=draw.operand(updates, one_in=6))

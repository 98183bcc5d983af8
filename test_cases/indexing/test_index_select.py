import trt_ut as t

from ..bugs import trt_bugs


class TestIndexSelect(t.TrtLayerAutoScanTest):
    op = "index_select"
    known_bugs = trt_bugs(
        "index_select-trt-negative-dim",
        "A negative dim reaches TensorRT's gather layer as it is.",
        {"crash": lambda case: case.dynamic and case.attrs["dim"] < 0},
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        dim = draw.axis(x.rank)
        index = t.TensorConfig((draw(t.dims()),), draw(t.INDEX_DTYPES), t.Indices(x.shape[dim]))
        return self.program(X=draw.operand(x, one_in=8), Index=draw.operand(index), dim=dim)

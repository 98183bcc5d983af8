from trt_ut import (
    ANY_DTYPE,
    INDEX_DTYPES,
    Case,
    Draw,
    Indices,
    ProgramConfig,
    TensorConfig,
    TrtLayerAutoScanTest,
    shapes,
    tensors,
)


class TestGatherNd(TrtLayerAutoScanTest):
    op = "gather_nd"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: Draw) -> ProgramConfig:
        x = draw(tensors(rank=(1, 5), dtypes=ANY_DTYPE))
        depth = draw.integer(1, x.rank)
        batch = draw(shapes(rank=(0, min(3, 5 - x.rank + depth))))
        index = TensorConfig((*batch, depth), draw(INDEX_DTYPES), Indices(into=x))
        return self.program(X=draw.operand(x, one_in=8), Index=draw.operand(index))

    def must_convert(self, case: Case) -> bool:
        return case.dynamic

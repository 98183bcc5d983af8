import trt_ut as t


class TestFlip(t.TrtLayerAutoScanTest):
    op = "flip"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        return self.program(X=x, axis=[] if draw.flag(16) else draw.axes(x.rank))

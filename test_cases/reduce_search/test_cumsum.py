import trt_ut as t


class TestCumsum(t.TrtLayerAutoScanTest):
    op = "cumsum"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        reverse, exclusive, flatten = draw.flag(), draw.flag(3), draw.flag(8)
        x = draw(t.tensors(dtypes=t.NUMERIC))
        axis = draw.axis(1 if flatten else x.rank)
        return self.program(X=x, axis=axis, reverse=reverse, exclusive=exclusive, flatten=flatten)

import trt_ut as t


class TestTakeAlongAxis(t.TrtLayerAutoScanTest):
    op = "take_along_axis"
    outputs = ("Result",)
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, shape = draw(t.NUMERIC), list(draw(t.shapes(rank=(1, 5))))
        # Paddle 2.6 reads outside the shape for a negative axis. It also picks the wrong
        # elements if the index is smaller than the input in any other dim but the first.
        axis = draw.integer(0, len(shape) - 1)
        picked = [*shape[:axis], draw(t.dims()), *shape[axis + 1 :]]
        if axis and draw.flag(4):
            shape[0] += 2
        x = t.TensorConfig(tuple(shape), dtype)
        index = t.TensorConfig(tuple(picked), draw(t.INDEX_DTYPES), t.Indices(shape[axis]))
        if draw.flag(8):
            return self.program(Input=draw.operand(x, one_in=1), Index=index, Axis=axis)
        return self.program(Input=x, Index=draw.operand(index), Axis=axis)

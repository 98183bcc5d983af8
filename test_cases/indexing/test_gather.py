import trt_ut as t


class TestGather(t.TrtLayerAutoScanTest):
    op = "gather"
    no_effect = {"negative axis": "Paddle 2.6 itself reads out of bounds for a negative axis."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        # For a negative axis Paddle 2.6 reads outside the shape, then raises or gives garbage.
        axis = draw.integer(0, x.rank - 1)
        count = draw(t.dims())
        shape = draw.choice((count,), (count,), (count,), (), *[(count, 1)] * (axis == 0))
        index = t.TensorConfig(shape, draw(t.INDEX_DTYPES), t.Indices(into=x.shape[axis]))
        inputs = {"X": draw.operand(x, one_in=8), "Index": draw.operand(index)}
        if draw.flag(5):
            given = draw.operand(t.constant(axis, draw(t.INDEX_DTYPES)), one_in=2)
            return self.program(**inputs, Axis=given, axis=(axis + 1) % x.rank)
        return self.program(**inputs, axis=axis)

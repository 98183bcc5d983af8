import trt_ut as t


class TestIndexPut(t.TrtLayerAutoScanTest):
    op = "pd_op.index_put"
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        accumulate, masked, negative = draw.flag(), draw.flag(4), draw.flag()
        one_value, dtype = draw.flag(4), draw(t.INDEX_DTYPES)
        rows, x = draw(t.dims(1, 3)), draw(t.tensors(rank=(1, 4), dtypes=t.NUMERIC))
        x = t.TensorConfig((x.shape[0] + rows - 1, *x.shape[1:]), x.dtype)
        indexed = draw.integer(1, x.rank)
        if masked:
            indices = [t.TensorConfig(x.shape[:indexed], "bool")]
        else:
            # Of several writes to one place any may last, so the first index has no repeats.
            recipes = [
                t.Indices(size, negative, unique=not (axis or accumulate))
                for axis, size in enumerate(x.shape[:indexed])
            ]
            indices = [draw.operand(t.TensorConfig((rows,), dtype, each)) for each in recipes]
        shape = (1,) if one_value or masked else (rows, *x.shape[indexed:])
        value = draw.operand(t.TensorConfig(shape, x.dtype))
        return self.call(t.paddle.index_put, x, tuple(indices), value, accumulate=accumulate)

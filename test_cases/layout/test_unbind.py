import trt_ut as t


class TestUnbind(t.TrtLayerAutoScanTest):
    op = "unbind"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        count = draw.choice(2, 3, 2, 3, 4, 1)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        axis, shape = draw.axis(x.rank), list(x.shape)
        shape[axis] = count
        return self.program(
            X=t.TensorConfig(tuple(shape), x.dtype), axis=axis, outputs={"Out": count}
        )

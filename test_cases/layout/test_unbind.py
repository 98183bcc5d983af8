import trt_ut as t

from ..bugs import export_bugs, trt_bugs


class TestUnbind(t.TrtLayerAutoScanTest):
    op = "unbind"
    known_bugs = [
        *export_bugs(
            "unbind-output-names",
            "Paddle2ONNX spends the outputs' names on Split's results, so the outputs get others.",
            {"mismatch": lambda case: True},
        ),
        *trt_bugs(
            "unbind-trt-vector",
            "For a vector, the results' shape is an empty concatenation, which TensorRT refuses.",
            {"crash": lambda case: case.dynamic and case.input("X").rank == 1},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        count = draw.choice(2, 3, 2, 3, 4, 1)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        axis, shape = draw.axis(x.rank), list(x.shape)
        shape[axis] = count
        return self.program(
            X=t.TensorConfig(tuple(shape), x.dtype), axis=axis, outputs={"Out": count}
        )

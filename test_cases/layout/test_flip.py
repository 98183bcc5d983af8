import trt_ut as t

from ..bugs import export_bugs


class TestFlip(t.TrtLayerAutoScanTest):
    op = "flip"
    known_bugs = export_bugs(
        "flip-no-axes",
        "With no axes, Paddle2ONNX makes no node for the output.",
        {"build-error": lambda case: not case.attrs["axis"]},
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE))
        return self.program(X=x, axis=[] if draw.flag(16) else draw.axes(x.rank))

import trt_ut as t

from ..bugs import export_bugs
from .parameters import draw_shape, scale_and_bias


def _misplaced(case: t.Case) -> bool:
    rank, layout = case.input("X").rank, case.attrs["data_layout"]
    several = any(scale.size > 1 for scale in case.input("Scale").arrays)
    return layout != "NHWC" and (rank < 4 or (several and (rank, layout) != (4, "NCHW")))


class TestAffineChannel(t.TrtLayerAutoScanTest):
    op = "affine_channel"
    large_cases = True
    empty_cases = True
    known_bugs = export_bugs(
        "affine_channel-broadcast",
        "Scale and Bias are reshaped to [1, C, 1, 1] whatever the rank and the layout.",
        dict.fromkeys(("mismatch", "build-error", "run-error"), _misplaced),
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice(*["NCHW"] * 50, "NHWC", "AnyLayout"), draw(t.FLOAT)
        shape, channels = draw_shape(draw, draw(t.dims()), layout != "NCHW")
        draw.never_empty(shape[0], channels)  # Paddle divides by them
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **scale_and_bias(draw, channels, dtype, optional=False, keep_dtype=False),
            data_layout=layout,
        )

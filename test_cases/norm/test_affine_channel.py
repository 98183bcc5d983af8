import trt_ut as t

from .parameters import draw_shape, scale_and_bias


class TestAffineChannel(t.TrtLayerAutoScanTest):
    op = "affine_channel"
    large_cases = True
    empty_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice(*["NCHW"] * 50, "NHWC", "AnyLayout"), draw(t.FLOAT)
        shape, channels = draw_shape(draw, draw(t.dims()), layout != "NCHW")
        draw.never_empty(shape[0], channels)  # Paddle divides by them
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **scale_and_bias(draw, channels, dtype, optional=False, keep_dtype=False),
            data_layout=layout,
        )

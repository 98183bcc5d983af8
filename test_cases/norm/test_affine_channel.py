import trt_ut as t

from .parameters import draw_shape, scale_and_bias


class TestAffineChannel(t.TrtLayerAutoScanTest):
    op = "affine_channel"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice(*["NCHW"] * 50, "NHWC", "AnyLayout"), draw(t.FLOAT)
        channels = draw(t.dims())
        return self.program(
            X=t.TensorConfig(draw_shape(draw, channels, layout != "NCHW"), dtype),
            **scale_and_bias(draw, channels, dtype, optional=False, keep_dtype=False),
            data_layout=layout,
        )

import trt_ut as t

from .draws import small_shape


class TestTemporalShift(t.TrtLayerAutoScanTest):
    op = "temporal_shift"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice("NCHW", "NHWC"), draw(t.FLOAT)
        segments, ratio = (
            draw.choice(2, 3, 4, 1),
            draw.choice(0.25, 0.125, 0.2, 0.1, 0.3, 0.4, 0.49),
        )
        clips, *space = small_shape(draw, 3)
        sizes = [draw(t.dims(1, 12)), *space]
        # As in video models, mostly the batch alone may vary.
        channels, height, width = sizes if draw.flag(3) else [dim.opt for dim in sizes]
        frame = (channels, height, width) if layout == "NCHW" else (height, width, channels)
        x = t.TensorConfig((clips * segments, *frame), dtype)
        return self.program(X=x, seg_num=segments, shift_ratio=ratio, data_format=layout)

import trt_ut as t

from .draws import integers, small_shape


class TestPad3d(t.TrtLayerAutoScanTest):
    op = "pad3d"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        mode = draw.choice(*("constant", "constant", "reflect", "replicate") * 10, "circular")
        layout = "NDHWC" if draw.flag(50) else "NCDHW"
        dtype, as_tensor, crops = draw(t.NUMERIC), draw.flag(8), draw.flag(6)
        # A reflection must be shorter than its dim, and cropping must leave something.
        space = small_shape(draw, 3, low=3 if mode == "reflect" or crops else 1)
        draw.never_empty(*space)
        batch, channels = small_shape(draw, 2)
        shape = (batch, channels, *space) if layout == "NCDHW" else (batch, *space, channels)
        sizes = [
            draw.choice(0, 1, 2, -1 if crops else 2 if mode == "reflect" else 4) for _ in range(6)
        ]
        given = None
        if as_tensor:
            varying = [
                t.Dim(0, size, 2) if 0 <= size <= 2 and draw.flag() else size for size in sizes
            ]
            given, sizes = integers(draw, varying), [0] * 6
        return self.program(
            X=t.TensorConfig(shape, dtype),
            Paddings=given,
            paddings=sizes,
            mode=mode,
            value=draw.choice(0.0, 1.0, -2.5, 100.0),
            data_format=layout,
        )

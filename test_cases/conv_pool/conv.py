"""What the forward convolutions share."""

import trt_ut as t


class ConvTest(t.TrtLayerAutoScanTest):
    outputs = ("Output",)
    spatial = 2
    depthwise = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        axes = range(self.spatial)
        channels_last, dtype = draw.flag(4), draw(t.FLOAT)
        algorithm = draw.choice("EXPLICIT", "EXPLICIT", "SAME", "VALID")
        groups = draw.choice(1, 2, 3, 4) if self.depthwise else draw.choice(1, 1, 2, 3)
        per_group = 1 if self.depthwise else draw.integer(1, 4)
        filters = groups * draw.integer(1, 3)
        kernel = [draw.integer(1, 3) for _ in axes]
        strides = [draw.choice(1, 1, 2, 3) for _ in axes]
        dilations = [draw.choice(1, 1, 2) for _ in axes]
        both_ends = draw.flag()
        paddings = [draw.choice(0, 1, 2) for _ in range(2 * self.spatial)]
        # The dilated kernel always fits without padding, which VALID leaves out.
        sizes = [draw(t.dims()) + (k - 1) * d for k, d in zip(kernel, dilations, strict=True)]
        batch, channels = draw(t.dims(1, 3)), groups * per_group
        shape = (batch, *sizes, channels) if channels_last else (batch, channels, *sizes)
        layout = "DHW"[-self.spatial :]
        weight = not draw.flag(10)
        return self.program(
            Input=t.TensorConfig(shape, dtype),
            Filter=t.TensorConfig((filters, per_group, *kernel), dtype, weight=weight),
            strides=strides,
            paddings=paddings if both_ends else paddings[: self.spatial],
            padding_algorithm=algorithm,
            dilations=dilations,
            groups=groups,
            data_format=f"N{layout}C" if channels_last else f"NC{layout}",
        )

"""What the transposed convolutions share."""

import trt_ut as t

from .conv import draw_channels, draw_paddings

BIAS = {"Bias": "Only the oneDNN kernel reads it, after a fusion pass has put it there."}


def same_padding(size: int, kernel: int, stride: int) -> int:
    """Paddle works SAME out from the input's size, as for a forward convolution."""
    return max((size - 1) // stride * stride + kernel - size, 0)


class TransposedConvTest(t.TrtLayerAutoScanTest):
    outputs = ("Output",)
    spatial = 2
    depthwise = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        axes = range(self.spatial)
        channels_last, dtype, weight = draw.flag(30), draw(t.FLOAT), not draw.flag(50)
        form = draw.choice("plain", "plain", "output_padding", "output_padding", "output_size")
        dilated = draw.flag(40)
        algorithm, paddings, added = draw_paddings(draw, self.spatial)
        groups, inputs, filters = draw_channels(draw, self.depthwise)
        kernel = [draw.integer(1, 5 - self.spatial // 3 * 2) for _ in axes]
        strides = [draw.choice(1, 2, 2, 3) for _ in axes]
        dilations = [draw.choice(2, 1, 3) if dilated else 1 for _ in axes]
        extra = [draw.choice(*range(stride), stride - 1) for stride in strides]
        sizes, output_size = [], []
        for i in axes:
            reach = (kernel[i] - 1) * (1 if algorithm == "SAME" else dilations[i]) + 1
            cut = added[i] if algorithm == "EXPLICIT" else 0
            # The padding is cut from the output, and must leave something.
            size = draw(t.dims(1, 6 - self.spatial)) + max((cut - reach) // strides[i] + 1, 0)
            if algorithm == "SAME":
                cut = same_padding(size.opt, kernel[i], strides[i])
            sizes.append(size.opt if form == "output_size" else size)
            output_size.append((size.opt - 1) * strides[i] - cut + reach + extra[i])
        batch, channels = draw(t.dims(1, 2)), groups * inputs
        shape = (batch, *sizes, channels) if channels_last else (batch, channels, *sizes)
        return self.program(
            Input=t.TensorConfig(shape, dtype),
            Filter=t.TensorConfig((channels, filters, *kernel), dtype, weight=weight),
            strides=strides,
            paddings=paddings,
            padding_algorithm=algorithm,
            output_padding=extra if form == "output_padding" else [],
            output_size=output_size if form == "output_size" else [],
            dilations=dilations,
            groups=groups,
            data_format="NHWC" if channels_last else "NCHW",  # at either rank
        )

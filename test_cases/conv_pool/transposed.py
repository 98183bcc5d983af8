"""What the transposed convolutions share."""

import trt_ut as t

from .conv import draw_channels, draw_paddings

BIAS = {"Bias": "Only the oneDNN kernel reads it, after a fusion pass has put it there."}
# Layers of models: the batch, the groups, a group's inputs and outputs, and the spatial sizes.
_LAYERS = [(1, 1, 16, 3, 112, 112), (1, 1, 64, 64, 28, 28), (2, 1, 96, 96, 14, 14)]
_DEPTHWISE = [(1, 3, 1, 1, 112, 112), (1, 96, 1, 1, 28, 28), (2, 768, 1, 1, 7, 7)]
_VOLUMES = [(1, 1, 16, 3, 4, 28, 28), (1, 1, 32, 32, 4, 14, 14), (1, 1, 64, 96, 4, 7, 7)]


def same_padding(size: int, kernel: int, stride: int) -> int:
    """Paddle works SAME out from the input's size, as for a forward convolution."""
    return max((size - 1) // stride * stride + kernel - size, 0)


class TransposedConvTest(t.TrtLayerAutoScanTest):
    outputs = ("Output",)
    large_cases = True
    empty_cases = True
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
        drawn = [draw(t.dims(1, 6 - self.spatial)) for _ in axes]
        batch, groups, inputs, filters, *drawn = draw.enlarge(
            [draw(t.dims(1, 2)), groups, inputs, filters, *drawn],
            *(_VOLUMES if self.spatial == 3 else _DEPTHWISE if self.depthwise else _LAYERS),
        )
        draw.never_empty(*drawn)
        sizes, output_size = [], []
        for i in axes:
            reach = (kernel[i] - 1) * (1 if algorithm == "SAME" else dilations[i]) + 1
            cut = added[i] if algorithm == "EXPLICIT" else 0
            # The padding is cut from the output, and must leave something.
            size = drawn[i] + max((cut - reach) // strides[i] + 1, 0)
            if algorithm == "SAME":
                cut = same_padding(size.opt, kernel[i], strides[i])
            sizes.append(size.opt if form == "output_size" else size)
            output_size.append((size.opt - 1) * strides[i] - cut + reach + extra[i])
        channels = groups * inputs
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

"""What the convolutions share."""

import trt_ut as t

from ..versions import PADDLE_2

# Layers of models: the batch, the groups, a group's inputs and outputs, and the spatial sizes.
_LAYERS = [(1, 1, 3, 16, 224, 224), (1, 1, 64, 64, 56, 56), (2, 1, 96, 768, 14, 14)]
_DEPTHWISE = [(1, 32, 1, 1, 112, 112), (1, 96, 1, 1, 56, 56), (2, 768, 1, 1, 14, 14)]
_VOLUMES = [(1, 1, 3, 16, 8, 56, 56), (1, 1, 32, 64, 4, 28, 28), (2, 1, 32, 96, 4, 14, 14)]


def draw_channels(draw: t.Draw, depthwise: bool) -> tuple[int, int, int]:
    """Groups, and a group's inputs and outputs. Multiples of 8 reach the tensor cores."""
    if depthwise:
        return draw.choice(1, 2, 3, 4, 8), 1, draw.choice(1, 1, 2, 3)
    return draw.choice(1, 1, 2, 3), draw.choice(1, 2, 3, 4, 8), draw.choice(1, 2, 3, 1, 2, 3, 8)


def draw_paddings(draw: t.Draw, spatial: int) -> tuple[str, list[int], list[int]]:
    """The algorithm, the attribute, and what EXPLICIT would add to each axis in all."""
    algorithm = draw.choice("EXPLICIT", "EXPLICIT", "SAME", "VALID")
    both_ends = draw.flag(2 if spatial == 2 else 30)
    ends = [(draw.choice(0, 1, 2), draw.choice(0, 1, 2)) for _ in range(spatial)]
    if both_ends:
        return algorithm, [pad for pair in ends for pad in pair], [sum(pair) for pair in ends]
    return algorithm, [pad for pad, _ in ends], [2 * pad for pad, _ in ends]


class ConvTest(t.TrtLayerAutoScanTest):
    outputs = ("Output",)
    large_cases = True
    empty_cases = not PADDLE_2
    spatial = 2
    depthwise = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        axes = range(self.spatial)
        channels_last, dtype, weight = draw.flag(25), draw(t.FLOAT), not draw.flag(50)
        algorithm, paddings, added = draw_paddings(draw, self.spatial)
        groups, inputs, filters = draw_channels(draw, self.depthwise)
        kernel = [draw.integer(1, 3) for _ in axes]
        strides = [draw.choice(1, 1, 2, 3) for _ in axes]
        dilations = [draw.choice(1, 1, 2) for _ in axes]
        # The dilated kernel must fit, if only thanks to the padding.
        spare = added if draw.flag(4) and algorithm == "EXPLICIT" else [0] * self.spatial
        sizes = [draw(t.dims()) + max((kernel[i] - 1) * dilations[i] - spare[i], 0) for i in axes]
        batch, groups, inputs, filters, *sizes = draw.enlarge(
            [draw(t.dims(1, 3)), groups, inputs, filters, *sizes],
            *(_VOLUMES if self.spatial == 3 else _DEPTHWISE if self.depthwise else _LAYERS),
        )
        draw.never_empty(*sizes)
        channels = groups * inputs
        shape: tuple[int | t.Dim, ...]
        shape = (batch, *sizes, channels) if channels_last else (batch, channels, *sizes)
        layout = "DHW"[-self.spatial :]
        return self.program(
            Input=t.TensorConfig(shape, dtype),
            Filter=t.TensorConfig((groups * filters, inputs, *kernel), dtype, weight=weight),
            strides=strides,
            paddings=paddings,
            padding_algorithm=algorithm,
            dilations=dilations,
            groups=groups,
            data_format=f"N{layout}C" if channels_last else f"NC{layout}",
        )

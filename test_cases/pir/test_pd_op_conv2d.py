"""A convolution with a bias, which Paddle fuses into pd_op.fused_conv2d_add_act."""

from typing import Any

import trt_ut as t


class TestConv2dWithBias(t.TrtLayerAutoScanTest):
    op = "pd_op.conv2d"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        groups, inputs, outputs = draw.choice(1, 1, 2), draw.integer(2, 3), draw.integer(1, 3)
        window = [draw.integer(1, 3) for _ in range(2)]
        padding: Any = draw.choice(0, 1, [1, 2], [0, 1, 2, 0], "SAME", "VALID")
        dilation = [draw.choice(1, 1, 2) for _ in window]
        reach = [step * (size - 1) + 1 for size, step in zip(window, dilation, strict=True)]
        image = [draw(t.dims(least, least + 5)) for least in reach]
        dtype, filters = draw(t.FLOAT), groups * outputs
        batch, channels, last = draw(t.dims(1, 3)), groups * inputs, draw.flag(8)
        shape: Any = (batch, *image, channels) if last else (batch, channels, *image)
        return self.call(
            t.paddle.nn.functional.conv2d,
            t.TensorConfig(shape, dtype),
            t.TensorConfig((filters, inputs, *window), dtype, weight=True),
            t.TensorConfig((filters,), dtype, weight=True),
            stride=[draw.choice(1, 1, 2, 3) for _ in window],
            padding=padding,
            dilation=dilation,
            groups=groups,
            data_format="NHWC" if last else "NCHW",
        )

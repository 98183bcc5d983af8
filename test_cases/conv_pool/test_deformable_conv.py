import trt_ut as t

from ..versions import PADDLE_2


class TestDeformableConv(t.TrtLayerAutoScanTest):
    op = "deformable_conv"
    outputs = ("Output",)
    large_cases = True
    empty_cases = not PADDLE_2
    no_effect = {"im2col_step": "It only sets how many images are unfolded at a time."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, weight, step = draw(t.FLOAT), not draw.flag(40), draw.choice(1, 1, 2, 64)
        groups, offset_groups = draw.choice(1, 1, 2), draw.choice(1, 1, 2)
        inputs, filters = (offset_groups * draw.integer(1, 2) for _ in range(2))
        kernel = [draw.integer(1, 3) for _ in range(2)]
        strides, dilations = ([draw.choice(1, 1, 2) for _ in range(2)] for _ in range(2))
        paddings = [draw.choice(0, 1, 2) for _ in range(2)]
        batch = draw(t.dims(1, 2)) * (2 if step == 2 else 1)
        room = [draw(t.dims(1, 4)) for _ in range(2)]
        inputs, filters, *room = draw.enlarge(
            [inputs, filters, *room], (64, 64, 28, 28), (96, 96, 14, 14), (16, 16, 56, 56)
        )
        draw.never_empty(*room)
        sizes = [room[i] + (kernel[i] - 1) * dilations[i] for i in range(2)]
        out = [(room[i] + (2 * paddings[i] - 1)) // strides[i] + 1 for i in range(2)]
        taps = offset_groups * kernel[0] * kernel[1]
        return self.program(
            Input=t.TensorConfig((batch, groups * inputs, *sizes), dtype),
            Offset=t.TensorConfig((batch, 2 * taps, *out), dtype, t.Values(-4, 4)),
            Mask=t.TensorConfig((batch, taps, *out), dtype, t.Values(-1, 1)),
            Filter=t.TensorConfig((groups * filters, inputs, *kernel), dtype, weight=weight),
            strides=strides,
            paddings=paddings,
            dilations=dilations,
            groups=groups,
            deformable_groups=offset_groups,
            im2col_step=step,
        )

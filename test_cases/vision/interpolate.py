"""What the resizing ops share."""

from dataclasses import replace
from typing import Any

import trt_ut as t

from ..versions import PADDLE_2

_SCALES = (2.0, 2.0, 2.0, 3.0, 3.0, 1.0, 0.5, 1.5, 2.5, 0.75)
# Selection favours the tensor forms, for their many features, so that few draws of them suffice.
_FORMS = (
    *["scale"] * 40,
    *["size"] * 15,
    *["scale and size"] * 3,
    "Scale",
    "OutSize",
    "SizeTensor",
)


class InterpolateTest(t.TrtLayerAutoScanTest):
    """The output's size comes from the first of SizeTensor, OutSize, Scale, scale and out_h."""

    methods: tuple[str, ...] = ("nearest",)
    forms: tuple[str, ...] = _FORMS
    ranks: tuple[int, ...] = (4,)
    dtypes = t.FLOAT
    one_scale = False  # the first version of the op has one factor for all axes
    aligned_one_in = 2

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form, method = draw.choice(*self.forms), draw.choice(*self.methods)
        channels_last, dtype = draw.flag(5), draw(self.dtypes)
        axes = range(draw.choice(*self.ranks) - 2)
        form = draw.choice(form, "size") if len(axes) == 3 else form  # only this reads `out_d`
        # A fault in a rare form and a fault in aligning would hide each other, so they seldom meet.
        plain = form in ("scale", "size") and len(axes) == 2 and dtype == "float32"
        align_corners = draw.flag(self.aligned_one_in * (1 if plain else 4))
        align_mode = draw.choice(0, 1)
        uniform = self.one_scale or draw.flag(3)
        scales = [draw.choice(*_SCALES) for _ in axes]
        scales = scales[:1] * len(axes) if uniform else scales
        # A single pixel resizes alike under every rule, so most images have more.
        thin, shrunk, fixed = draw.flag(15), draw.flag(40), draw.flag(3)
        drawn = [
            draw(t.dims(1 if thin and scale >= 1 else 2, 10 - 2 * len(axes))) for scale in scales
        ]
        sizes = [size.opt if fixed else size for size in drawn]
        targets = [draw(t.dims(1, 3) if shrunk else t.dims(5, 11)) for _ in axes]
        batch, channels = draw(t.dims(1, 2)), draw(t.dims(1, 3))
        draw.never_empty(channels, *sizes)
        shape = (batch, *sizes, channels) if channels_last else (batch, channels, *sizes)

        arguments: dict[str, Any] = {}
        weight, overruled = draw.flag(3), draw.choice("size", "scale", "size", "")
        scalars = draw.flag(3) and not (self.one_scale and PADDLE_2)
        if form == "Scale":
            single = self.one_scale or (uniform and draw.flag())
            factors = scales[:1] if single else scales
            arguments[form] = t.constant(factors, "float32", weight=not weight)
            if single and scalars:
                arguments[form] = replace(arguments[form], shape=())
        elif form == "OutSize":
            arguments[form] = t.constant(targets, weight=weight)
            # Paddle would take the size from one and the step from the other, and read too far.
            # Only the first version of the op on Paddle 2 never steps by the scale.
            if not (self.one_scale and PADDLE_2):
                overruled = overruled.replace("scale", "size")
        elif form == "SizeTensor":
            items = [t.constant(size, weight=weight and draw.flag()) for size in targets]
            arguments[form] = [replace(item, shape=()) if scalars else item for item in items]
        if arguments and not (self.one_scale or PADDLE_2):
            # On an empty input, Paddle 3's kernel returns before it has read a tensor of sizes.
            draw.never_empty(batch)
        attributes, other = (overruled, 1) if arguments else (form, 0)
        scale = [factor + other for factor in scales] if "scale" in attributes else []
        out = [target.opt + other if "size" in attributes else -1 for target in targets]
        arguments.update(zip(("out_d", "out_h", "out_w")[-len(axes) :], out, strict=True))
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **arguments,
            scale=max(scale, default=0.0) if self.one_scale else scale,
            interp_method=method,
            align_corners=align_corners,
            align_mode=align_mode,
            data_layout="NHWC" if channels_last else "NCHW",
        )

from typing import Any

import trt_ut as t


class TestLinearInterp(t.TrtLayerAutoScanTest):
    op = "pd_op.linear_interp"
    no_effect = {
        "out_d": "The op resizes one axis, the width.",
        "out_h": "The op resizes one axis, the width.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice("scale", "size", "scale", "size", "scale tensor", "size tensor", "sizes")
        channels_last, corners, mode = draw.flag(4), draw.flag(), draw.choice(0, 1)
        scale, size = draw.choice(2.0, 3.0, 1.0, 0.5, 1.5, 0.75), draw(t.dims(1, 11))
        batch, channels = draw(t.dims(1, 2)), draw(t.dims(1, 3))
        width, weight = draw(t.dims(1 if scale >= 1 else 2, 8)), draw.flag(3)
        forms: dict[str, dict[str, Any]] = {
            "scale": {"scale_factor": scale},
            "size": {"size": [size]},
            "scale tensor": {"scale_factor": t.constant(scale, "float32", weight=weight)},
            "size tensor": {"size": t.constant(size, weight=weight)},
            "sizes": {"size": [t.constant(size, weight=weight)]},
        }
        shape = (batch, width, channels) if channels_last else (batch, channels, width)
        return self.call(
            t.paddle.nn.functional.interpolate,
            t.TensorConfig(shape, draw(t.FLOAT)),
            **forms[form],
            mode="linear",
            align_corners=corners,
            align_mode=mode,
            data_format="NWC" if channels_last else "NCW",
        )

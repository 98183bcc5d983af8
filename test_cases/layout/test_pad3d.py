import numpy as np

import trt_ut as t

from ..bugs import runtime_bugs
from .draws import integers, small_shape


def _reflects_into_a_crop(case: t.Case) -> bool:
    first = 2 if case.attrs["data_format"] == "NCDHW" else 1
    for feed, x in enumerate(case.input("X").arrays if case.attrs["mode"] == "reflect" else ()):
        pads = case.input("Paddings").arrays[feed] if case.has("Paddings") else None
        pairs = np.reshape(case.attrs["paddings"] if pads is None else pads, (3, 2))[::-1]
        if ((pairs.min(1) < 0) & (pairs.max(1) >= x.shape[first : first + 3] + pairs.min(1))).any():
            return True
    return False


class TestPad3d(t.TrtLayerAutoScanTest):
    op = "pad3d"
    empty_cases = True
    non_finite_cases = True
    known_bugs = runtime_bugs(
        "pad3d-reflect-into-crop",
        "Paddle2ONNX emits one Pad, which crops before it reflects; Paddle reflects the whole dim.",
        {
            "<1.25": ("mismatch", _reflects_into_a_crop),  # it reads outside the cropped dim
            ">=1.25": ("run-error", _reflects_into_a_crop),
        },
    )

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

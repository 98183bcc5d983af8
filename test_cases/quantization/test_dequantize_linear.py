from dataclasses import replace

import numpy as np

import trt_ut as t

from ..bugs import export_bugs
from ..versions import PADDLE_2
from .linear import TRAINING, grid, pair
from .trt_bugs import DEQUANTIZE


def _weight_is_misscaled(case: t.Case) -> bool:
    x, scale, axis = case.input("X"), case.input("Scale"), case.attrs["quant_axis"]
    if not (x.weight and scale.weight):
        return False

    def along(dim: int, steps: np.ndarray) -> np.ndarray:
        if steps.size == 1:
            return steps
        return np.resize(steps, x.shape[dim]).reshape(-1, *[1] * (x.rank - dim - 1))

    # Paddle 3 reads qmax, 127 by default, where Paddle 2 reads bit_length.
    scales, levels = scale.arrays[0], 2 ** (case.attrs["bit_length"] - 1) - 1 if PADDLE_2 else 127
    right = 1 if case.attrs["only_observer"] else along(axis, scales / levels)
    exported = along(1 if x.rank == 2 else axis, scales / 127) if x.rank in (2, 4) else 1
    return not np.allclose(x.arrays[0] * right, x.arrays[0] * exported)


class TestDequantizeLinear(t.TrtLayerAutoScanTest):
    op = "dequantize_linear"
    quantized = {}
    outputs = ("Y",)
    known_bugs = [
        *DEQUANTIZE,
        *export_bugs(
            "dequantize_linear-stored-weight",
            "Paddle2ONNX scales a stored weight only at rank 4, or at rank 2 by column, "
            "always as 8 bits and despite only_observer.",
            {"mismatch": _weight_is_misscaled},
        ),
    ]
    no_effect = {
        **dict.fromkeys(("is_test", "InAccum", "InState"), TRAINING),
        "round_type": "Nothing is rounded.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        if not draw.flag(4):
            return pair(draw, subject=1)
        # A weight that is stored quantized, in either of the types that exporters use.
        dtype = draw.choice("float32", "float32", "int8")
        x, arguments = grid(draw)
        most = 2 ** (arguments["bit_length"] - 1) - 1
        stored = t.TensorConfig(
            x.shape,
            dtype,
            lambda feed: feed.rng.integers(-most, most + 1, feed.shape),
            weight=True,
            keep_dtype=True,
        )
        arguments["only_observer"] &= dtype == "float32"  # it would pass int8 on as it is
        program = self.program(X=stored, **arguments)
        return program.then("elementwise_add", "Y", X=replace(x, keep_dtype=True))

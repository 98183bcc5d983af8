from dataclasses import replace

import trt_ut as t

from .linear import TRAINING, grid, pair


class TestDequantizeLinear(t.TrtLayerAutoScanTest):
    op = "dequantize_linear"
    quantized = {}
    outputs = ("Y",)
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

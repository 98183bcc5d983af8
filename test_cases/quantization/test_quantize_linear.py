import trt_ut as t

from .linear import TRAINING, pair


class TestQuantizeLinear(t.TrtLayerAutoScanTest):
    op = "quantize_linear"
    quantized = {}
    no_effect = dict.fromkeys(("is_test", "InAccum", "InState"), TRAINING)

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return pair(draw, subject=0)

import trt_ut as t

from .fill import SHAPE_ONLY


class TestShape(t.TrtLayerAutoScanTest):
    op = "shape"
    empty_cases = True
    no_effect = {"negative values": SHAPE_ONLY}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.program(Input=draw(t.tensors(rank=(1, 5), dtypes=t.ANY_DTYPE)))

import trt_ut as t

from .fill import SHAPE_ONLY, narrowed


class TestSize(t.TrtLayerAutoScanTest):
    op = "size"
    empty_cases = True
    no_effect = {"negative values": SHAPE_ONLY}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        wide = draw.flag(5)
        program = self.program(Input=draw(t.tensors(dtypes=t.ANY_DTYPE)))
        return program if wide else narrowed(program, "int64")

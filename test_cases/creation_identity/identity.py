"""The base of the ops that return their input."""

import trt_ut as t


class Identity(t.TrtLayerAutoScanTest):
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        inner = draw.flag(3)
        x = draw(t.tensors(dtypes=t.ANY_DTYPE))
        program = self.program(X=x)
        return program.then("scale", scale=2.0) if inner and x.dtype == "float32" else program

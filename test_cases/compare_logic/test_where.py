import trt_ut as t

from ..unary.pointwise import NUMBERS


class TestWhere(t.TrtLayerAutoScanTest):
    op = "where"
    empty_cases = True
    non_finite_cases = True
    no_effect = {"negative values": "The first input is the condition, which has none."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        weights = draw.choice("", "", "", "", "y", "x", "c", "xy", "cy")
        dtype = draw.choice(*NUMBERS)
        # The op does not broadcast: Paddle's Python API expands the operands first.
        shape = draw(t.shapes())
        return self.program(
            Condition=t.TensorConfig(shape, "bool", weight="c" in weights),
            X=t.TensorConfig(shape, dtype, weight="x" in weights),
            Y=t.TensorConfig(shape, dtype, weight="y" in weights),
        )

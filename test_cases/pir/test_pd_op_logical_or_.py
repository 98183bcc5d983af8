import trt_ut as t

from ..layout.draws import broadcast_source


class TestLogicalOrInPlace(t.TrtLayerAutoScanTest):
    op = "pd_op.logical_or_"
    empty_cases = True
    no_effect = {"negative values": "A bool has none."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        # x holds the result too, so it is bool and has the result's shape.
        shape = draw(t.shapes())
        y = draw.operand(t.TensorConfig(tuple(broadcast_source(draw, shape)), "bool"))
        return self.call(t.paddle._C_ops.logical_or_, t.TensorConfig(shape, "bool"), y)

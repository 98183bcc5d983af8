import trt_ut as t


class TestLogicalNotInPlace(t.TrtLayerAutoScanTest):
    op = "pd_op.logical_not_"
    empty_cases = True
    no_effect = {"negative values": "A bool has none."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        # x holds the result too, so it is bool.
        return self.call(t.paddle._C_ops.logical_not_, draw(t.tensors(dtypes="bool")))

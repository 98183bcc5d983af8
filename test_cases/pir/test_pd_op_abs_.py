import trt_ut as t


class TestAbsInPlace(t.TrtLayerAutoScanTest):
    op = "pd_op.abs_"
    empty_cases = non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.call(t.paddle._C_ops.abs_, draw(t.tensors(dtypes=t.NUMERIC)))

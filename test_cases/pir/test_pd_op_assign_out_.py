import trt_ut as t


class TestAssignOut(t.TrtLayerAutoScanTest):
    op = "pd_op.assign_out_"
    empty_cases = non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(dtypes=t.ANY_DTYPE))
        output = t.TensorConfig(x.shape, x.dtype)
        return self.call(t.paddle.assign, draw.operand(x, one_in=6), output=output)

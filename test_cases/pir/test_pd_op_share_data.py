import trt_ut as t


class TestShareData(t.TrtLayerAutoScanTest):
    op = "pd_op.share_data"
    empty_cases = non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        # The public functions make share_data_, which is another op.
        return self.call(t.paddle._C_ops.share_data, draw(t.tensors(dtypes=t.ANY_DTYPE)))

import trt_ut as t


class TestShape64(t.TrtLayerAutoScanTest):
    op = "pd_op.shape64"
    empty_cases = True
    no_effect = {"negative values": "It reads no value."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.call(t.paddle.shape, draw(t.tensors(dtypes=t.ANY_DTYPE)))

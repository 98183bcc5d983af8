import trt_ut as t

from ..norm.parameters import EPSILONS, draw_shape, scale_and_bias


class TestBatchNorm(t.TrtLayerAutoScanTest):
    op = "pd_op.batch_norm"
    large_cases = huge_cases = True
    no_effect = {"momentum": "It only moves the running statistics."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice("NCHW", "NCHW", "NHWC"), draw(t.FLOAT)
        is_test, trainable, use_global = not draw.flag(30), draw.flag(20), draw.flag()
        stored = use_global or (is_test and not trainable)
        (batch, *rest), channels = draw_shape(draw, draw(t.dims()), layout == "NHWC")
        # Paddle passes a batch of one value a channel through unchanged.
        x = t.TensorConfig((batch if stored else batch + 1, *rest), dtype)
        mean = t.TensorConfig((channels,), dtype, t.Values(large=8), True, True)
        variance = t.TensorConfig((channels,), dtype, t.Values(low=2**-6), True, True)
        scale, bias = scale_and_bias(draw, channels, dtype, optional=False).values()
        settings = is_test, 0.9, draw.choice(*EPSILONS), layout, use_global, trainable
        # The public function makes batch_norm_, which is another op.
        return self.call(
            lambda *tensors: t.paddle._C_ops.batch_norm(*tensors, *settings)[0],
            *(x, mean, variance, scale, bias),
        )

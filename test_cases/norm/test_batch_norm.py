from dataclasses import replace

import trt_ut as t

from .parameters import EPSILONS, draw_shape, scale_and_bias


class TestBatchNorm(t.TrtLayerAutoScanTest):
    op = "batch_norm"
    outputs = ("Y",)
    large_cases = True
    huge_cases = True
    no_effect = dict.fromkeys(
        ("momentum", "MomentumTensor"), "It only moves the running statistics."
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        layout, dtype = draw.choice("NCHW", "NCHW", "NHWC"), draw(t.FLOAT)
        is_test, trainable, use_global = not draw.flag(30), draw.flag(20), draw.flag()
        stored = use_global or (is_test and not trainable)
        fed = draw.flag(60) and stored  # statistics of the batch overwrite these two
        (batch, *rest), channels = draw_shape(draw, draw(t.dims()), layout == "NHWC")
        program = self.program(
            # Paddle passes a batch of one value a channel through unchanged.
            X=t.TensorConfig((batch if stored else batch + 1, *rest), dtype),
            # The kernel for plain inference dies without both.
            **scale_and_bias(draw, channels, dtype, optional=use_global or not stored),
            Mean=t.TensorConfig((channels,), dtype, t.Values(large=8), not fed, True),
            Variance=t.TensorConfig((channels,), dtype, t.Values(low=2**-6), not fed, True),
            MomentumTensor=t.constant(0.5, "float32", weight=True) if draw.flag(60) else None,
            epsilon=draw.choice(*EPSILONS),
            data_layout=layout,
            is_test=is_test,
            use_global_stats=use_global,
            trainable_statistics=trainable,
        )
        # Paddle updates the running statistics in place.
        op = program.ops[0]
        state = {"MeanOut": op.inputs["Mean"], "VarianceOut": op.inputs["Variance"]}
        outputs = {**op.outputs, **state, "ReserveSpace": ["reserve_space"]}
        return replace(program, ops=[replace(op, outputs=outputs)])

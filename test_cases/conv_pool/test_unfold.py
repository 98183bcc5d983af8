import trt_ut as t


class TestUnfold(t.TrtLayerAutoScanTest):
    op = "unfold"
    outputs = ("Y",)
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw(t.FLOAT)
        kernel = [draw.integer(1, 3) for _ in range(2)]
        strides = [draw.choice(1, 1, 2, 3) for _ in range(2)]
        dilations = [draw.choice(1, 1, 2) for _ in range(2)]
        paddings = [draw.choice(0, 0, 1, 2) for _ in range(4)]
        sizes = [draw(t.dims()) + (k - 1) * d for k, d in zip(kernel, dilations, strict=True)]
        draw.never_empty(*sizes)
        return self.program(
            X=t.TensorConfig((draw(t.dims(1, 3)), draw(t.dims(1, 3)), *sizes), dtype),
            kernel_sizes=kernel,
            strides=strides,
            paddings=paddings,
            dilations=dilations,
        )

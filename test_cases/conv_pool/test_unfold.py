import trt_ut as t

from ..bugs import export_bugs


def _even(case: t.Case) -> bool:
    return bool(case.attrs["paddings"][:2] == case.attrs["paddings"][2:])


class TestUnfold(t.TrtLayerAutoScanTest):
    op = "unfold"
    outputs = ("Y",)
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "unfold-uneven",
            "Paddle2ONNX aborts unless both ends of an axis have the same padding.",
            {"crash": lambda case: not _even(case)},
            backends={"crash": "onnxruntime"},
        ),
        *export_bugs(
            "unfold-width",
            "The width gets the height's padding.",
            {
                "mismatch": lambda case: (
                    _even(case) and case.attrs["paddings"][0] != case.attrs["paddings"][1]
                )
            },
        ),
    ]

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

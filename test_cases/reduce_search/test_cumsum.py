import trt_ut as t

from ..layout.exported import export_bugs


def _has_several_terms(case: t.Case) -> bool:
    shapes = [(x.size,) if case.attrs["flatten"] else x.shape for x in case.input("X").arrays]
    return any(shape and shape[case.attrs["axis"]] > 1 for shape in shapes)


class TestCumsum(t.TrtLayerAutoScanTest):
    op = "cumsum"
    known_bugs = [
        *export_bugs(
            "cumsum-exclusive",
            "Paddle2ONNX ignores exclusive.",
            {
                "mismatch": lambda case: (
                    case.attrs["exclusive"] and any(x.size > 1 for x in case.input("X").arrays)
                )
            },
        ),
        *export_bugs(
            "cumsum-reverse",
            "Paddle2ONNX ignores reverse.",
            {"mismatch": lambda case: case.attrs["reverse"] and _has_several_terms(case)},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        # Mostly one switch at a time, so that a fault in one does not hide a fault in another.
        alone = draw.choice("", "", "reverse", "reverse", "reverse", "exclusive", "flatten")
        reverse, exclusive, flatten = (
            draw.flag(30) or name == alone for name in ("reverse", "exclusive", "flatten")
        )
        x = draw(t.tensors(dtypes=t.NUMERIC))
        axis = draw.axis(1 if flatten else x.rank)
        if x.rank and not draw.flag(8):  # a sum of one term hides the direction
            shape = list(x.shape)
            shape[axis] += 1
            x = t.TensorConfig(tuple(shape), x.dtype)
        return self.program(X=x, axis=axis, reverse=reverse, exclusive=exclusive, flatten=flatten)

import trt_ut as t

from ..bugs import export_bugs, trt_bugs


def _has_several_terms(case: t.Case) -> bool:
    shapes = [(x.size,) if case.attrs["flatten"] else x.shape for x in case.input("X").arrays]
    return any(shape and shape[case.attrs["axis"]] > 1 for shape in shapes)


def _is_exclusive(case: t.Case) -> bool:
    """Paddle copies a tensor of one element, whatever the switches."""
    return case.attrs["exclusive"] and any(x.size > 1 for x in case.input("X").arrays)


def _is_reversed(case: t.Case) -> bool:
    return case.attrs["reverse"] and _has_several_terms(case)


def _needs_flattening(case: t.Case) -> bool:
    """A column summed along axis 0 does not: Paddle trims its trailing 1s after the engine."""
    x = case.input("X")
    if not case.attrs["flatten"] or x.rank < 2:
        return False
    return any(a.size != (len(a) if case.attrs["axis"] == 0 else 1) for a in x.arrays)


class TestCumsum(t.TrtLayerAutoScanTest):
    op = "cumsum"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "cumsum-exclusive", "Paddle2ONNX ignores exclusive.", {"mismatch": _is_exclusive}
        ),
        *export_bugs("cumsum-reverse", "Paddle2ONNX ignores reverse.", {"mismatch": _is_reversed}),
        *trt_bugs(
            "cumsum-trt-exclusive",
            "The converter never reads exclusive.",
            {"mismatch": lambda case: case.dynamic and _is_exclusive(case)},
        ),
        *trt_bugs(
            "cumsum-trt-reverse",
            "The converter never reads reverse.",
            {"mismatch": lambda case: case.dynamic and _is_reversed(case)},
        ),
        *trt_bugs(
            "cumsum-trt-flatten",
            "The converter never reads flatten.",
            {"mismatch": lambda case: case.dynamic and _needs_flattening(case)},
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

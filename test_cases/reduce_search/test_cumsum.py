import trt_ut as t


class TestCumsum(t.TrtLayerAutoScanTest):
    op = "cumsum"
    empty_cases = True
    non_finite_cases = True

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

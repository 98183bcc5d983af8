import trt_ut as t


class TestScatter(t.TrtLayerAutoScanTest):
    op = "scatter"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        overwrite, dtype = not draw.flag(), draw(t.NUMERIC)
        count, rest = draw(t.dims()), draw(t.shapes(rank=(0, 3)))
        # Which of two updates to one row survives an overwrite is undefined.
        rows = count + draw(t.dims(0, 3)) if overwrite else draw(t.dims())
        shape = draw.choice((count,), (count,), (count,), (count, 1), ())
        ids = t.TensorConfig(shape, draw(t.INDEX_DTYPES), t.Indices(rows, unique=overwrite))
        return self.program(
            X=t.TensorConfig((rows, *rest), dtype),
            Ids=draw.operand(ids),
            Updates=draw.operand(t.TensorConfig((*shape[:1], *rest), dtype), one_in=6),
            overwrite=overwrite,
        )

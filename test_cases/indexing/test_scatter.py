import numpy as np

import trt_ut as t

from ..bugs import export_bugs


def _updates_cancel(case: t.Case) -> bool:
    feeds = zip(*(case.input(slot).arrays for slot in ("X", "Ids", "Updates")), strict=True)
    for x, ids, updates in feeds:
        rows, sums = ids.ravel(), np.zeros(x.shape)
        np.add.at(sums, rows, updates.reshape(len(rows), *x.shape[1:]))
        if ((sums == 0) & (x != 0))[rows].any():
            return not case.attrs["overwrite"]
    return False


class TestScatter(t.TrtLayerAutoScanTest):
    op = "scatter"
    empty_cases = True
    non_finite_cases = True
    known_bugs = export_bugs(
        "scatter-zero-sum",
        "Without overwrite, Paddle2ONNX keeps X wherever the updates add up to zero.",
        {"mismatch": _updates_cancel},
    )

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

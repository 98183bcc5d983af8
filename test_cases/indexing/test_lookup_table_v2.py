import trt_ut as t

from ..bugs import trt_bugs
from ..causes import ENTERING_SCALAR
from .lookup_bugs import padding_bugs


def _keeps_leading_dim(case: t.Case) -> bool:
    """The engine op drops a dim of 1 only at the end."""
    ids = case.input("Ids")
    enters = case.usage == "split-before" and not (ids.rank or ids.weight)
    return enters and case.input("W").span.max[1] > 1


class TestLookupTableV2(t.TrtLayerAutoScanTest):
    op = "lookup_table_v2"
    empty_cases = True
    non_finite_cases = True
    known_bugs = padding_bugs(op) + trt_bugs(
        "lookup_table_v2-trt-entering-scalar", ENTERING_SCALAR, {"mismatch": _keeps_leading_dim}
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        padded, weight = draw.flag(3), not draw.flag(4)
        rows = draw(t.dims(2, 6))
        table = t.TensorConfig((rows, draw(t.dims(1, 8))), draw(t.FLOAT), weight=weight)
        ids = t.TensorConfig(draw(t.shapes(rank=(0, 4))), draw(t.INDEX_DTYPES), t.Indices(rows))
        padding = draw.choice(0, 1, rows - 1) if padded else -1
        return self.program(W=table, Ids=ids, padding_idx=padding)

import trt_ut as t


class TestLookupTableV2(t.TrtLayerAutoScanTest):
    op = "lookup_table_v2"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        padded, weight = draw.flag(3), not draw.flag(4)
        rows = draw(t.dims(2, 6))
        table = t.TensorConfig((rows, draw(t.dims(1, 8))), draw(t.FLOAT), weight=weight)
        ids = t.TensorConfig(draw(t.shapes(rank=(0, 4))), draw(t.INDEX_DTYPES), t.Indices(rows))
        padding = draw.choice(0, 1, rows - 1) if padded else -1
        return self.program(W=table, Ids=ids, padding_idx=padding)

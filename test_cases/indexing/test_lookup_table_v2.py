import trt_ut as t

from ..bugs import export_bugs


class TestLookupTableV2(t.TrtLayerAutoScanTest):
    op = "lookup_table_v2"
    known_bugs = export_bugs(
        "lookup_table_v2-padding",
        "Paddle2ONNX sizes the padding from the table's shape, -1 for a dynamic dim.",
        {
            "build-error": lambda case: (
                case.attrs["padding_idx"] != -1 and case.input("W").shape[1] == -1
            )
        },
    )

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        padded, weight = draw.flag(3), not draw.flag(4)
        rows = draw(t.dims(2, 6))
        table = t.TensorConfig((rows, draw(t.dims(1, 8))), draw(t.FLOAT), weight=weight)
        ids = t.TensorConfig(draw(t.shapes(rank=(0, 4))), draw(t.INDEX_DTYPES), t.Indices(rows))
        padding = draw.choice(0, 1, rows - 1) if padded else -1
        return self.program(W=table, Ids=ids, padding_idx=padding)

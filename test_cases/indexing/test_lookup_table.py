import trt_ut as t

from ..dtypes import CODES

_TRAINING = """is_sparse is_distributed remote_prefetch entry_config entry table_class table_names
    trainer_id slot grad_inplace epmap height_sections"""


class TestLookupTable(t.TrtLayerAutoScanTest):
    op = "lookup_table"
    empty_cases = True
    non_finite_cases = True
    no_effect = {
        **dict.fromkeys(_TRAINING.split(), "Only gradients and parameter servers use it."),
        "is_test": "It matters only for a table of selected rows, which no model file holds.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        padded, weight, cast = draw.flag(3), not draw.flag(4), not draw.flag(4)
        rows = draw(t.dims(2, 6))
        table = t.TensorConfig((rows, draw(t.dims(1, 8))), draw(t.FLOAT), weight=weight)
        shape: tuple[int | t.Dim, ...] = (*draw(t.shapes(rank=(0, 3))), 1)
        ids = t.TensorConfig(shape, "int32" if cast else "int64", t.Indices(rows))
        padding = draw.choice(0, 1, rows - 1) if padded else -1
        program = self.program(W=table, Ids=ids, padding_idx=padding)
        if not cast:
            return program
        # The op takes int64 ids only. A cast in front keeps the engine's input int32.
        types = {"in_dtype": CODES["int32"], "out_dtype": CODES["int64"]}
        widen = t.OpConfig("cast", {"X": ["ids"]}, {"Out": ["wide_ids"]}, types)
        program.ops[0].inputs["Ids"] = ["wide_ids"]
        return t.ProgramConfig([widen, *program.ops], program.tensors, program.outputs, subject=1)

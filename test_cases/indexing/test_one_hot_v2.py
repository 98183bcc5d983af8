import trt_ut as t

from ..dtypes import CODES
from ..sizes import any_rank


class TestOneHotV2(t.TrtLayerAutoScanTest):
    op = "one_hot_v2"
    empty_cases = True
    no_effect = {
        "allow_out_of_range": "Paddle's CPU kernel rejects an index out of range either way.",
        "negative values": "Paddle rejects a negative index.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        from_tensor, allow = draw.flag(3), draw.flag(10)
        dtype = draw.choice(*["float32"] * 6, *["int32"] * 4, "int64", "float64")
        depth = draw(t.dims(1, 8))
        x = t.TensorConfig(draw(t.shapes(rank=(0, 4))), draw(t.INDEX_DTYPES), t.Indices(depth))
        given = draw.operand(any_rank(draw, t.constant(depth))) if from_tensor else None
        return self.program(
            X=x,
            depth_tensor=given,
            depth=draw.choice(-1, depth.max + 1) if given else depth,
            dtype=CODES[dtype],
            allow_out_of_range=allow,
        )

    def must_convert(self, case: t.Case) -> bool:
        plain = case.attrs["dtype"] in (CODES["float32"], CODES["int32"])
        return case.dynamic and plain and not case.attrs["allow_out_of_range"]

import trt_ut as t

from ..dtypes import CODES
from .fill import PLACEMENT, SHAPE_ONLY, fill_value


def _converts(case: t.Case) -> bool:
    return case.dynamic and case.input("Input").dtype == "float32"


class TestFillConstantBatchSizeLike(t.TrtLayerAutoScanTest):
    op = "fill_constant_batch_size_like"
    non_finite_cases = True
    no_effect = {"force_cpu": PLACEMENT, "negative values": SHAPE_ONLY}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice(*["float32"] * 40, "int32", "int32", "int64", "float64", "bool")
        x = draw(t.tensors(rank=(1, 4), dtypes=("float32",) * 40 + ("int32",)))
        shape = [draw.integer(1, 4) for _ in range(draw.integer(1, 4))]
        position = draw.integer(0, len(shape) - 1)
        shape[position] = draw.choice(-1, shape[position])
        return self.program(
            Input=x,
            shape=shape,
            input_dim_idx=draw.integer(0, x.rank - 1),
            output_dim_idx=position,
            dtype=CODES[dtype],
            force_cpu=draw.flag(8),
            **fill_value(draw, dtype),
        )

    def must_convert(self, case: t.Case) -> bool:
        return _converts(case) and case.attrs["dtype"] == CODES["float32"]

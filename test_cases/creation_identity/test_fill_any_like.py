import trt_ut as t

from ..dtypes import CODES
from .fill import SHAPE_ONLY, narrowed


def _result_dtype(case: t.Case) -> int:
    dtype: int = case.attrs["dtype"]
    return CODES[case.input("X").dtype] if dtype == -1 else dtype


class TestFillAnyLike(t.TrtLayerAutoScanTest):
    op = "fill_any_like"
    empty_cases = True
    non_finite_cases = True
    no_effect = {"negative values": SHAPE_ONLY}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(dtypes=t.ANY_DTYPE))
        dtype = draw.choice(*("", "float32", "int32") * 3, "int64", "bool", "bool", "float64")
        fractions = () if (dtype or x.dtype) == "bool" else (2.5, -1.75, -7.0, 1000.0, 0.001)
        program = self.program(
            X=x, value=draw.choice(0.0, 1.0, *fractions), dtype=CODES.get(dtype, -1)
        )
        return narrowed(program, dtype) if draw.flag() else program

    def must_convert(self, case: t.Case) -> bool:
        return case.dynamic and _result_dtype(case) in (CODES["int32"], CODES["float32"])

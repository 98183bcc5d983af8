import trt_ut as t

from ..sizes import any_rank
from .pointwise import WIDE, ByPrecision, PointwiseTest


def _bases(factor: float, bits: int) -> t.Values:
    """Those whose power is real and below 2^bits."""
    limit = 2.0 ** (bits // max(abs(factor), 1))
    return t.Values(-limit if factor.is_integer() else 0, limit, gap=2 / limit if factor < 0 else 0)


class TestPow(PointwiseTest):
    op = "pow"
    dtypes = ("float32",) * 90 + ("int32",) * 4 + WIDE

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, as_tensor = draw.choice(*self.dtypes), draw.flag(12)
        # A negative power of an integer is no integer.
        negative = () if dtype.startswith("int") else (-1.0, -2.0, -0.5)
        factor = draw.choice(1.0, 2.0, 3.0, 0.0, 0.5, 2.5, *negative)
        x = draw(
            t.tensors(dtypes=dtype, values=ByPrecision(_bases(factor, 30), _bases(factor, 15)))
        )
        if not as_tensor:
            return self.program(X=x, factor=factor)
        tensor = draw.operand(any_rank(draw, t.constant(factor, "float32")))
        return self.program(X=x, FactorTensor=tensor, factor=2.0 if factor == 1 else 1.0)

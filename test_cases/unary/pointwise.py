"""What the ops that map each element of one tensor share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import trt_ut as t

# Repeats are weights. Selection favours what is scarce, so a rare dtype has to be very rare.
FLOATS = ("float32",) * 60 + ("float64",)
WIDE = ("int64", "float64")
NUMBERS = ("float32",) * 60 + ("int32",) * 40 + WIDE
NARROW = ("int8", "uint8")  # Paddle's predictor cannot be fed int16


def draw_dtype(draw: t.Draw, usual: Sequence[str], rare: Sequence[str] = ()) -> str:
    pick = draw.choice(*usual)
    return draw.choice(*rare) if rare and draw.flag(100) else pick


@dataclass(frozen=True)
class ByPrecision:
    """A domain that is smaller in half, where results overflow sooner."""

    single: t.Values
    half: t.Values

    def __call__(self, feed: t.Feed) -> Any:
        return (self.half if feed.half else self.single)(feed)


class PointwiseTest(t.TrtLayerAutoScanTest):
    empty_cases = True
    dtypes: Sequence[str] = FLOATS
    rare_dtypes: Sequence[str] = ()
    values: Callable[[t.Feed], Any] = t.Values()
    #: The values to draw for each attribute, the default first.
    attributes: Mapping[str, Sequence[Any]] = {}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        attributes = {name: draw.choice(*values) for name, values in self.attributes.items()}
        dtype = draw_dtype(draw, self.dtypes, self.rare_dtypes)
        return self.program(X=draw(t.tensors(dtypes=dtype, values=self.values)), **attributes)

    def must_convert(self, case: t.Case) -> bool:
        x = case.input("X")
        alone = len(case.op.input_names) == 1
        return case.dynamic and alone and x.rank > 0 and x.dtype in ("float32", "float16")

"""What the reductions share."""

from collections.abc import Callable
from typing import Any

from hypothesis.strategies import SearchStrategy

import trt_ut as t

from ..sizes import with_long_axis
from ..versions import PADDLE_2

UNUSED_DTYPES = dict.fromkeys(("in_dtype", "out_dtype"), "The op's kernels do not take it.")


class ReduceTest(t.TrtLayerAutoScanTest):
    large_cases = True
    empty_cases = not PADDLE_2
    dtypes: SearchStrategy[str] | tuple[str, ...] = t.NUMERIC
    values: Callable[[t.Feed], Any] = t.Values()
    no_effect = UNUSED_DTYPES
    #: Whether Paddle has a sound result for no elements.
    has_identity = False

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        keep_dim, reduce_all, no_axes = draw.flag(), draw.flag(5), draw.flag(10)
        x = draw(t.tensors(dtypes=self.dtypes, values=self.values))
        extra = self.extra_attributes(draw, x)
        dim = [] if no_axes else draw.axes(max(x.rank, 1))
        x = with_long_axis(draw, x, dim[0] if dim else -1)
        if x.rank and not self.has_identity:
            draw.never_empty(*(x.shape if reduce_all or not dim else [x.shape[i] for i in dim]))
        return self.program(X=x, dim=dim, keep_dim=keep_dim, reduce_all=reduce_all, **extra)

    def extra_attributes(self, draw: t.Draw, x: t.TensorConfig) -> dict[str, Any]:
        return {}

    def must_convert(self, case: t.Case) -> bool:
        return case.dynamic and case.input("X").dtype == "float32"


class LogicalReduceTest(ReduceTest):
    dtypes = ("bool",) * 14 + ("float32", "int32")
    no_effect = UNUSED_DTYPES | dict.fromkeys(
        ("AxisTensor", "AxisTensorList"), "Paddle 2.6 declares this input, but never reads it."
    )

    def values(self, feed: t.Feed) -> Any:
        """Among thousands, so few decide the result that some rows have none."""
        values = t.Values()(feed)
        if values.size < 10_000:
            return values
        return (feed.rng.random(values.size) < 1 / 4000) != (self.op == "reduce_all")

    def must_convert(self, case: t.Case) -> bool:
        return False  # the teller takes only bool, and then no engine builds

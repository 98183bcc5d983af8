"""What the reductions share."""

from typing import Any

from hypothesis.strategies import SearchStrategy

import trt_ut as t


class ReduceTest(t.TrtLayerAutoScanTest):
    dtypes: SearchStrategy[str] | tuple[str, ...] = t.NUMERIC
    values = t.Values()

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        keep_dim, reduce_all, no_axes = draw.flag(), draw.flag(5), draw.flag(10)
        x = draw(t.tensors(dtypes=self.dtypes, values=self.values))
        extra = self.extra_attributes(draw, x)
        dim = [] if no_axes else draw.axes(max(x.rank, 1))
        return self.program(X=x, dim=dim, keep_dim=keep_dim, reduce_all=reduce_all, **extra)

    def extra_attributes(self, draw: t.Draw, x: t.TensorConfig) -> dict[str, Any]:
        return {}

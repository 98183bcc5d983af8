import trt_ut as t

from ..dtypes import CODES
from .pattern import Graph, Pattern


class TestHalfCasts(Pattern):
    op = "trt_remove_amp_strategy_op_pass"

    def rewritten(self, graph: Graph) -> str:
        # The pass drops the rounding to half on purpose, so nothing here may need any.
        x = graph.input(
            graph.batch(),
            graph.size(),
            graph.size(),
            values=lambda feed: t.Values(large=8)(feed).astype("float16"),
        )
        half, single = CODES["float16"], CODES["float32"]
        out = graph.op("relu", x) if graph.draw.flag() else x
        out = graph.op("cast", out, in_dtype=single, out_dtype=half)
        out = (
            graph.reshape(out, 0, -1)
            if graph.draw.flag()
            else graph.op("concat", [out, out], axis=1)
        )
        out = graph.op("cast", out, in_dtype=half, out_dtype=single)
        return graph.op("abs", out) if graph.draw.flag() else out

from ..dtypes import CODES
from .pattern import Graph, Pattern


class TestIdentities(Pattern):
    op = "identity_op_clean_pass"

    def rewritten(self, graph: Graph) -> str:
        kind = graph.draw.choice("scale", "cast", "concat", "casts", "casts", "casts")
        dtype = graph.draw.choice("float32", "int32")
        x = graph.input(graph.batch(), graph.size(), dtype=dtype)
        out, own = graph.add(x, x), CODES[dtype]
        if kind == "scale":
            out = graph.op("scale", out, scale=1.0, bias=0.0, bias_after_scale=True)
        elif kind == "concat":
            out = graph.op("concat", [out], axis=0)
        elif kind == "cast":
            out = graph.op("cast", out, in_dtype=own, out_dtype=own)
        else:
            middle = CODES["float32" if dtype == "int32" else "float64"]
            out = graph.op("cast", out, in_dtype=own, out_dtype=middle)
            out = graph.op("cast", out, in_dtype=middle, out_dtype=own)
        return graph.op("abs", out) if graph.draw.flag() else out

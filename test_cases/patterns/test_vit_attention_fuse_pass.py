import trt_ut as t

from ..bugs import trt_bugs
from .attention import Attention
from .pattern import Graph, Pattern


def _ends_in_another_shape(case: t.Case) -> bool:
    shapes = [op.attrs.get("shape", ()) for op in case.ops if op.type == "reshape2"]
    return case.dynamic and any(len(shape) == 3 and shape[2] == 0 for shape in shapes)


class TestPackedAttention(Pattern):
    op = "vit_attention_fuse_pass"
    known_bugs = trt_bugs(
        "vit_attention_fuse_pass-last-reshape",
        "The pass takes the last reshape2 for one that joins the heads, whatever its shape.",
        {"mismatch": _ends_in_another_shape},
    )

    def rewritten(self, graph: Graph) -> str:
        attention = Attention(graph)
        out = attention.linear(attention.input(), attention.hidden, 3 * attention.hidden)
        out = graph.reshape(out, 0, 0, 3, attention.heads, attention.head_size)
        packed = graph.transpose(out, 2, 0, 3, 1, 4)
        attrs = {"axes": [0], "decrease_axis": [0], "infer_flags": [1]}
        q, k, v = (
            graph.ops("slice", {"Input": packed}, ["Out"], starts=[i], ends=[i + 1], **attrs)[0]
            for i in range(3)
        )
        scores = attention.product(q, graph.transpose(k, 0, 1, 3, 2))
        return attention.attend(attention.scaled(scores), v)

import trt_ut as t

from .pattern import Graph, Pattern


def _is_split_otherwise(case: t.Case) -> bool:
    """A Shape tensor gives another batch, or other groups, than the attribute beside it."""
    return any(
        stated not in (-1, size)
        for tensor, traced in case.trace.items()
        if case.ops[tensor.writer].inputs.get("Shape") and len(traced.shape) == 5
        for array in traced.arrays
        for stated, size in zip(traced.shape[:3], array.shape, strict=False)
    )


class TestChannelShuffle(Pattern):
    op = "shuffle_channel_detect_pass"
    known_bugs = [
        t.KnownBug(
            backend="paddle-passes",
            outcome="mismatch",
            when=_is_split_otherwise,
            cause="The pass goes by reshape2's attribute, even where a Shape tensor overrules it.",
            case="known/shuffle_channel_detect_pass-first-shape.json",
            seen_on=[{"paddle": "2.6.2"}, {"paddle": "3.3.1"}],
        )
    ]

    def rewritten(self, graph: Graph) -> str:
        groups, members, height, width = (graph.size() for _ in range(4))
        batch = graph.draw.choice(-1, 0)
        x = graph.input(graph.batch(), groups * members, height, width)
        apart = graph.op("reshape2", x, shape=[batch, groups, members, height, width])
        turned = graph.op("transpose2", apart, axis=[0, 2, 1, 3, 4])
        return graph.op("reshape2", turned, shape=[batch, groups * members, height, width])

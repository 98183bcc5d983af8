import trt_ut as t

from .pattern import Graph, Pattern


def _fetches_statistics(case: t.Case) -> bool:
    norms = [op for op in case.ops if op.type == "layer_norm"]
    names = {name for op in norms for name in op.output_names if name not in op.outputs["Y"]}
    return bool(names.intersection(case.outputs))


def _has_an_unknown_size(case: t.Case) -> bool:
    """The pass sees that a size varies only in the profile of an input."""
    for op, reads in zip(case.ops, case.wiring.reads, strict=True):
        if op.type == "layer_norm":
            x, axis = case.operand(reads[op.inputs["X"][0]]), op.attrs.get("begin_norm_axis", 1)
            if x.shape[axis:].count(-1) == 1 and x.span.min[axis:] == x.span.max[axis:]:
                return True
    return False


class TestSmallLayerNorm(Pattern):
    op = "split_layernorm_to_math_ops_pass"
    known_bugs = [
        t.KnownBug(
            backend=backend,
            outcome=outcome,
            when=_fetches_statistics,
            cause="The pass drops Mean and Variance, even where they are fetched.",
            case="known/split_layernorm_to_math_ops_pass-statistics.json",
            seen_on=[{"paddle": "2.6.2"}],
        )
        for backend, outcome in {"paddle-passes": "run-error", "paddle-trt": "build-error"}.items()
    ] + [
        t.KnownBug(
            backend="paddle-passes",
            outcome="build-error",
            when=_has_an_unknown_size,
            cause="The pass sizes its new weights by the declared normalized dims, even where they "
            "are -1.",
            case="known/split_layernorm_to_math_ops_pass-given-sizes.json",
            seen_on=[{"paddle": "2.6.2"}],
        )
    ]

    def rewritten(self, graph: Graph) -> str:
        rows, size = graph.size(), graph.size(8, 4, 128)
        source = graph.draw.choice("input", "op", "reshape")
        out = x = graph.input(graph.batch(), rows, size)
        if source == "op":
            out = graph.op("tanh", x)
        elif source == "reshape":  # as exported models have it: no size is known before the run
            (shape,) = graph.ops("shape", {"Input": x}, ["Out"])
            sizes = [
                graph.ops("slice", {"Input": shape}, ["Out"], axes=[0], starts=[i], ends=[i + 1])[0]
                for i in range(3)
            ]
            (out,) = graph.ops("reshape2", {"X": x, "ShapeTensor": sizes}, ["Out"], shape=[-1] * 3)
        axis = graph.draw.choice(2, 1) if size < 128 else 2
        return graph.layer_norm(out, size * (rows if axis == 1 else 1), axis)

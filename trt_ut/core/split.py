"""A case's program in several engines, between which tensors pass through Paddle.

Each input of a "split-before" case, or each output of a "split-after" one, is copied twice: once
in an engine of its own, and once by Paddle, next to the case's ops. No pass removes an `assign`,
and Paddle needs no kernel for one, so it copies on any card.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .case import Arrays, Case, ShapeRange, bounding_box
from .host_tensors import value_ranges
from .program import OpConfig


def crossing(case: Case) -> dict[str, str]:
    """The names of Paddle's copies, each with the input or the output that it is a copy of.

    A tensor that is written in place is left out, and so is one whose LoD an engine would lose.
    """
    written = {name for op in case.ops for name in op.output_names}
    names = {
        "split-before": [name for name in case.feeds[0] if name not in {*written, *case.lod}],
        "split-after": [n for n in case.outputs if n not in {*case.feeds[0], *case.weights}],
    }
    return {f"{name}.from_paddle": name for name in names.get(case.usage, ())}


def split(case: Case) -> Case:
    """The program with its copies. Its feeds and outputs keep their names."""
    ops, dtypes = list(case.ops), dict(case.output_dtypes)
    for copy, name in crossing(case).items():
        inner = f"{name}.to_paddle"
        if case.usage == "split-before":
            renamed = (op.renamed({name: copy}) for op in ops)
            ops = [_copy(name, inner), _copy(inner, copy), *renamed]
        else:
            renamed = (op.renamed({name: inner}) for op in ops)
            ops = [*renamed, _copy(inner, copy), _copy(copy, name)]
            dtypes |= {inner: dtypes[name]} if name in dtypes else {}
    added = (len(ops) - len(case.ops)) * (case.usage == "split-before")
    return replace(case, ops=ops, subject=case.subject + added, output_dtypes=dtypes, usage="plain")


def crossing_ranges(case: Case, expected: Sequence[Arrays]) -> dict[str, ShapeRange]:
    """The profile's entries for Paddle's copies. Those of outputs follow the reference's.

    A scalar has the shape [1], as it has where Paddle collects the ranges itself.
    """
    found, values = {}, value_ranges(case)
    for copy, name in crossing(case).items():
        span = case.ranges.get(name) or bounding_box([outputs[name] for outputs in expected])
        shapes = (shape or (1,) for shape in (span.min, span.opt, span.max))
        found[copy] = ShapeRange(*shapes, *map(tuple, values.get(name, {}).values()))
    return found


def _copy(source: str, target: str) -> OpConfig:
    return OpConfig("assign", {"X": [source]}, {"Out": [target]})

"""The part of a program that is drawn around its culprit."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.case import Case
from ..core.results import Node
from ..core.wiring import GIVEN, Tensor

_MOST, _STEPS = 16, 4  # ops, and how far from a culprit


def surroundings(case: Case, culprits: Sequence[int]) -> list[Node]:
    """The nearest ops in their order. A weight that several ops read stands before its first."""
    wiring, nodes = case.wiring, list[Node]()
    drawn: dict[Tensor, int] = {}  # with the node that gives it
    for index in _nearest(case, culprits):
        op, reads = case.ops[index], wiring.reads[index].values()
        for tensor in reads:
            if _is_shared_weight(case, tensor) and tensor not in drawn:
                drawn[tensor] = len(nodes)
                nodes.append(Node(tensor.name, [], readers=len(set(wiring.readers[tensor]))))
        sources = sorted({drawn[tensor] for tensor in reads if tensor in drawn})
        drawn |= dict.fromkeys(wiring.writes[index], len(nodes))
        nodes.append(Node(op.type, sources, index in culprits, place=op.place))
    return nodes


def _nearest(case: Case, culprits: Sequence[int]) -> list[int]:
    """Two ops are neighbours if one reads the other, or both read one weight."""
    wiring, found = case.wiring, list(culprits[:_MOST])
    steps = dict.fromkeys(found, 0)
    for index in found:  # which grows
        reads = wiring.reads[index].values()
        passed_on = [*wiring.writes[index], *(t for t in reads if _is_shared_weight(case, t))]
        near = [tensor.writer for tensor in reads if tensor.writer != GIVEN]
        near += [reader for tensor in passed_on for reader in wiring.readers.get(tensor, ())[:4]]
        for each in near:
            if each not in steps and steps[index] < _STEPS and len(found) < _MOST:
                found.append(each)
                steps[each] = steps[index] + 1
    return sorted(found)


def _is_shared_weight(case: Case, tensor: Tensor) -> bool:
    is_weight = tensor.writer == GIVEN and tensor.name in case.weights
    return is_weight and len(set(case.wiring.readers[tensor])) > 1

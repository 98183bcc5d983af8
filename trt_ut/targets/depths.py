"""How a model's error grows on the way from its input to its output."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from ..core.case import Case
from ..core.graph import cut
from ..core.results import Depth
from ..core.wiring import GIVEN, Tensor
from ..engine.backend_scan import BackendScan

_POINTS = 8
# Their results depend on sizes alone.
_OF_SIZES = {
    *("shape", "shape64", "size", "numel"),
    *("fill_any_like", "fill_zeros_like", "full_like", "fill_constant_batch_size_like"),
}


def measure_depths(scan: BackendScan, case: Case) -> None:
    """One more build, which also fetches the tensors of `points_of`.

    A network is not rounded as its engine would be, so its errors would flatter fp16.
    """
    if not scan.judge.builds or not (points := points_of(case)):
        return
    tensors = list(dict.fromkeys([*points, *case.wiring.fetched]))
    opened = cut(replace(case, feeds=case.feeds[:1]), range(len(case.ops)), tensors, {})
    errors = scan.judge.roughly(opened).errors
    for tensor, name in zip(points, opened.outputs, strict=False):
        if name in errors:
            op = case.ops[tensor.writer]
            scan.depths.append(Depth(tensor.writer + 1, op.type, errors[name], op.place))


def points_of(case: Case) -> list[Tensor]:
    """The tensors of the trunk that lie nearest to even shares of its ops."""
    trunk, points = _trunk(case), list[Tensor]()
    for step in range(_POINTS, max(_POINTS - len(trunk), 0), -1):
        aim = trunk[-1].writer * step / _POINTS
        points.append(min((abs(t.writer - aim), t) for t in trunk if t not in points)[1])
    return sorted(points, key=lambda each: each.writer)


def _trunk(case: Case) -> list[Tensor]:
    """The tensors of the longest path that no branch goes around.

    A branch that goes around over two thirds of the path, as in a U-Net, does not count.
    """
    sources = _sources(case)
    if len(path := _longest_path(case, sources)) < 2:
        return []
    # What is made of integers, such as a mask of padding, brings no rounding.
    floats = case.feeds[0][path[0].name].dtype.kind == "f"
    around = _branches_around(path, sources, from_input=floats)
    kept, inside = [0], range(1, len(path))
    while len(inside) + 1 > len(path) * 2 / 3 or len(kept) == 1:
        fewest = min(around[place] for place in inside)
        kept = sorted([*kept, *(place for place in inside if around[place] == fewest)])
        inside = max((range(start + 1, end) for start, end in pairwise(kept)), key=len)
    return [path[place] for place in kept[1:]]


def _branches_around(
    path: list[Tensor], sources: dict[Tensor, list[Tensor]], *, from_input: bool
) -> Counter[int]:
    """By place in the path."""
    places = {tensor: place for place, tensor in enumerate(path) if place or from_input}
    left: dict[Tensor, int] = {}  # the earliest place at which a tensor's values left the path
    around: Counter[int] = Counter()
    for tensor, reads in sources.items():
        starts = [left[each] for each in reads if each in left]
        if tensor in places:
            left[tensor] = end = places[tensor]
            around.update(place for start in starts for place in range(start + 1, end))
        elif starts:
            left[tensor] = min(starts)
    return around


def _sources(case: Case) -> dict[Tensor, list[Tensor]]:
    """The tensors that depend on an input's values, in order, each with those that it reads."""
    sources: dict[Tensor, list[Tensor]] = {Tensor(name, GIVEN): [] for name in case.feeds[0]}
    for op, reads, writes in zip(case.ops, case.wiring.reads, case.wiring.writes, strict=True):
        varying = [each for each in reads.values() if each in sources]
        if varying and op.type.removeprefix("pd_op.") not in _OF_SIZES:
            sources |= dict.fromkeys(writes, varying)
    return sources


def _longest_path(case: Case, sources: dict[Tensor, list[Tensor]]) -> list[Tensor]:
    """From an input to an output."""
    lengths: dict[Tensor, int] = {}
    for tensor, reads in sources.items():
        lengths[tensor] = 1 + max((lengths[each] for each in reads), default=0)
    path, choices = [], [each for each in case.wiring.fetched if each in sources]
    while choices:
        path.append(max(choices, key=lengths.__getitem__))
        choices = sources[path[-1]]
    return path[::-1]

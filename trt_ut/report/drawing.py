"""Where the parts of the page's pictures go: a program's ops, and a model's error by depth."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.results import Node

# With these, the widest drawing fits a phone at its natural size.
_ROW, _LETTER, _LETTERS, _LANE, _LANES, _REMARK = 36, 7.3, 24, 12, 66, 68


class Box(NamedTuple):
    node: Node
    text: str
    y: int  # of its middle


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[tuple[Node, str]]  # each source with an SVG path
    left: int  # of the boxes
    box_width: int
    width: int
    height: int


def laid_out(nodes: Sequence[Node]) -> Drawing:
    """One column, so that no program is too wide. An edge that skips rows runs in a lane beside."""
    boxes = [Box(node, _cut(node.op), _ROW * i + _ROW // 2) for i, node in enumerate(nodes)]
    pairs = [(s, end) for end, node in enumerate(nodes) for s in node.sources if 0 <= s < end]
    lanes = _lanes({start: end for start, end in pairs if end > start + 1})
    count = max(lanes.values(), default=0)
    pitch = min(_LANE, _LANES / max(count, 1))
    left, edges = round(pitch * count) + 6, []
    for start, end in pairs:
        top, bottom = boxes[start].y, boxes[end].y
        if end > start + 1:
            lane = round(left - 4 - pitch * lanes[start])
            path = f"M{left} {top + 5}H{lane}V{bottom - 5}H{left}m-5 -3l5 3l-5 3"
        else:
            path = f"M{left + 20} {top + 12}V{bottom - 12}m-3 -5l3 5l3 -5"
        edges.append((nodes[start], path))
    width = round(max(len(box.text) for box in boxes) * _LETTER) + 16
    return Drawing(boxes, edges, left, width, left + width + _REMARK, _ROW * len(nodes))


def _lanes(spans: dict[int, int]) -> dict[int, int]:
    """From each row that a span starts at, its lane. The shorter spans get the inner ones."""
    lanes: dict[int, int] = {}
    for start in sorted(spans, key=lambda each: spans[each] - each):
        taken = {lanes[other] for other in lanes if other < spans[start] and start < spans[other]}
        lanes[start] = min(set(range(1, len(taken) + 2)) - taken)
    return lanes


def _cut(name: str) -> str:
    name = name.removeprefix("pd_op.")
    return name if len(name) <= _LETTERS else f"{name[: _LETTERS - 9]}…{name[-8:]}"


def bar_length(error: float | None) -> int:
    """In percent of six decades, from 1e-5 to 10."""
    return 100 if error is None else round((math.log10(min(max(error, 1e-5), 10)) + 5) * 100 / 6)

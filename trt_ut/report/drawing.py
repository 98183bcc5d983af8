"""Where the parts of the page's pictures go: a program's ops, and a model's error by depth."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..core.results import Depth, Node

_ROW, _LETTER, _MARGIN = 44, 7.3, 24


class Box(NamedTuple):
    node: Node
    x: int
    y: int
    width: int


class Drawing(NamedTuple):
    boxes: list[Box]
    edges: list[str]  # SVG paths
    width: int
    height: int


def laid_out(nodes: Sequence[Node]) -> Drawing:
    """Each op is in a row below those that it reads from."""
    sources = [[s for s in node.sources if 0 <= s < index] for index, node in enumerate(nodes)]
    rows: list[int] = []
    for own in sources:
        rows.append(1 + max((rows[source] for source in own), default=-1))
    widths = [round(len(node.op) * _LETTER) + 16 for node in nodes]
    column = max(widths) + _MARGIN
    boxes = [
        Box(node, column * rows[:index].count(row) + column // 2, _ROW * row + _ROW // 2, width)
        for index, (node, row, width) in enumerate(zip(nodes, rows, widths, strict=True))
    ]
    edges = [
        _edge(boxes[s], box, column) for box, own in zip(boxes, sources, strict=True) for s in own
    ]
    return Drawing(boxes, edges, max(box.x for box in boxes) + column, _ROW * (max(rows) + 1))


def _edge(start: Box, end: Box, column: int) -> str:
    """One that skips rows bends round the boxes between."""
    bend = column * 2 // 3 if end.y - start.y > _ROW and start.x == end.x else 0
    return (
        f"M{start.x} {start.y + 12}C{start.x + bend} {start.y + 26} "
        f"{end.x + bend} {end.y - 26} {end.x} {end.y - 12}"
    )


def plotted(depths: Sequence[Depth]) -> list[tuple[Depth, int, int]]:
    """Each with its place: 60 to 600 across, and 30 a decade from 1e-5 at 190 up to 10."""
    most = max(1, *(depth.ops for depth in depths))
    errors = (10 if depth.error is None else min(max(depth.error, 1e-5), 10) for depth in depths)
    return [
        (depth, 60 + round(540 * depth.ops / most), 40 - round(30 * math.log10(error)))
        for depth, error in zip(depths, errors, strict=True)
    ]

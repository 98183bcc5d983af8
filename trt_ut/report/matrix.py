"""The page's table of ops: a row for each op and backend, a column for each precision and mode."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..core.case import PRECISIONS
from ..core.outcomes import Outcome
from ..core.results import KnownBugStatus, OpResult, Results, Status
from .listing import Card, Line
from .verdict import op_status, problems, why_unjudged

STATUSES = ("failed", "skipped", "known", "passed")  # the most in need of attention first
_UNSPLIT = ""  # the column of results that have no cells


@dataclass(frozen=True)
class Row:
    result: OpResult
    status: str
    cells: dict[str, dict[Outcome, int]]
    problems: list[str]
    unjudged: str
    cards: list[Card]
    lines: dict[Status, int]  # how many of the page's lines it has a finding in

    def is_old(self, cell: str, outcome: Outcome) -> bool:
        """Whether known and pre-existing findings alone explain these failures."""
        return {
            card.finding.known
            for card in self.cards
            if card.finding.outcome == outcome
            and (cell == _UNSPLIT or card.cells.get(cell, 0) != 0)
        } == {True}

    @property
    def bugs(self) -> list[list[KnownBugStatus]]:
        """The entries of each."""
        by_id: dict[str, list[KnownBugStatus]] = {}
        for entry in self.result.known_bugs:
            by_id.setdefault(entry.bug, []).append(entry)
        return list(by_id.values())


@dataclass(frozen=True)
class Matrix:
    rows: list[Row]
    columns: list[str]  # such as "fp16/dynamic"
    precisions: list[str]
    modes: list[str]
    outcomes: list[Outcome]


def build_matrix(results: Results, listed: Mapping[Status, list[Line]]) -> Matrix:
    cards: dict[tuple[str, str], list[Card]] = {}
    counts: dict[tuple[str, str], dict[Status, int]] = {}
    for status, lines in listed.items():
        for line in lines:
            for card in line.cards:
                cards.setdefault((card.finding.row, card.finding.backend), []).append(card)
            for key in {(card.finding.row, card.finding.backend) for card in line.cards}:
                counts[key][status] = counts.setdefault(key, {}).get(status, 0) + 1
    rows = []
    for op in results.ops:
        own = cards.get((op.op, op.backend), [])
        found = [card.finding for card in own]
        cells = op.cells or ({_UNSPLIT: op.outcomes} if op.outcomes else {})
        judged = op_status(op, found), cells, problems(op), why_unjudged(op, found)
        rows.append(Row(op, *judged, own, counts.get((op.op, op.backend), {})))
    # An op's backends stay together, at the place of its worst.
    rows.sort(key=lambda row: STATUSES.index(row.status))
    worst = {row.result.op: STATUSES.index(row.status) for row in reversed(rows)}
    rows.sort(key=lambda row: (worst[row.result.op], row.result.op))
    every = [card for own in cards.values() for card in own]
    columns = in_column_order(cell for row in rows for cell in row.cells)
    kinds = in_column_order([*columns, *(cell for card in every for cell in card.cells)])
    split = [cell.partition("/") for cell in kinds if cell]
    seen = {card.finding.outcome for card in every}.union(*(op.outcomes for op in results.ops))
    return Matrix(
        rows,
        columns or [_UNSPLIT],
        precisions=list(dict.fromkeys(parts[0] for parts in split)),
        modes=sorted({parts[2] for parts in split}),
        outcomes=[outcome for outcome in Outcome if outcome in seen],
    )


def in_column_order(cells: Iterable[str]) -> list[str]:
    def order(cell: str) -> tuple[int, str]:
        precision = cell.partition("/")[0]
        return PRECISIONS.index(precision) if precision in PRECISIONS else len(PRECISIONS), cell

    return sorted(set(cells), key=order)

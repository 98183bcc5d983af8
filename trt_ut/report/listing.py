"""The findings as the page lists them: a line for each cause, as the verdict counts them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

from ..core.results import Finding, OpResult, Results, Status, cell

_ID = re.compile(r"[a-z0-9_-]+")


@dataclass(frozen=True)
class Card:
    finding: Finding
    anchor: str
    cells: dict[str, int | None]  # where it was seen, with the number of cases if that is known


@dataclass(frozen=True)
class Line:
    """The findings that have one cause."""

    cards: list[Card]

    @property
    def first(self) -> Finding:
        return self.cards[0].finding

    @property
    def ops(self) -> list[str]:
        return list(dict.fromkeys(card.finding.op for card in self.cards))


def list_findings(results: Results) -> dict[Status, list[Line]]:
    ops = {(op.op, op.backend): op for op in results.ops}
    uses = Counter(found.id for found in results.every_finding())
    lines: dict[Status, dict[object, Line]] = {"new": {}, "preexisting": {}, "known": {}}
    number = 0
    for leader in sorted(results.findings, key=lambda f: (bool(f.aside), f.op, -f.count)):
        line = lines[leader.status].setdefault((leader.known and leader.bug) or number, Line([]))
        for found in (leader, *leader.others):
            named = _ID.fullmatch(found.id) and uses[found.id] == 1
            anchor = f"finding-{found.id}" if named else f"entry-{number}"
            line.cards.append(
                Card(found, anchor, _cells(found, ops.get((found.row, found.backend))))
            )
            number += 1
    return {status: list(by_cause.values()) for status, by_cause in lines.items()}


def _cells(finding: Finding, op: OpResult | None) -> dict[str, int | None]:
    """Older results do not say. Rather than hide it, take wherever its op had its outcome."""
    if finding.cells:
        return dict(finding.cells)
    alike = [key for key, counts in (op.cells if op else {}).items() if counts.get(finding.outcome)]
    return dict.fromkeys([cell(finding.precision, finding.mode), *alike])

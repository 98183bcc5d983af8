"""The op by precision by mode table of the page, with the backends side by side."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ..core.case import PRECISIONS
from ..core.outcomes import Outcome
from ..core.results import Finding, OpResult, Results
from .verdict import op_status, problems

# From the most to the least in need of attention, with the page's word for each.
STATUSES = {"failed": "failed", "skipped": "skipped", "known": "known bugs", "passed": "passed"}
_UNSPLIT = ""  # the column of results that have no cells


@dataclass(frozen=True)
class Side:
    """One op on one backend."""

    result: OpResult
    status: str
    cells: dict[str, dict[Outcome, int]]
    problems: list[str]
    findings: dict[str, Finding]  # by anchor

    @property
    def has_notes(self) -> bool:
        op = self.result
        notes = (self.problems, self.findings, op.warnings, op.known_bugs, op.base_outcomes)
        return any(notes) or op.cut_short or any(op.reasons.values()) or self.status == "skipped"


@dataclass(frozen=True)
class Row:
    op: str
    sides: dict[str, Side]  # by backend

    @property
    def status(self) -> str:
        return min((side.status for side in self.sides.values()), key=list(STATUSES).index)

    @property
    def facets(self) -> list[list[str]]:
        """What the filters match: status, backend, precision, mode and outcome."""
        found = []
        for backend, side in self.sides.items():
            kinds = [
                (*cell.partition("/")[::2], str(outcome))
                for cell, counts in side.cells.items()
                for outcome in counts
                if counts[outcome]
            ]
            found += [[side.status, backend, *kind] for kind in kinds or [("", "", "")]]
        return found


@dataclass(frozen=True)
class Matrix:
    rows: list[Row]
    columns: dict[str, list[str]]  # backend -> cells such as "fp16/dynamic"
    precisions: list[str]
    modes: list[str]
    statuses: Counter[str]  # rows that have each status on some backend


def build_matrix(results: Results, findings: Mapping[str, Finding]) -> Matrix:
    """`findings` are by anchor."""
    by_op: dict[tuple[str, str], dict[str, Finding]] = {}
    for anchor, found in findings.items():
        by_op.setdefault((found.op, found.backend), {})[anchor] = found
    rows: list[Row] = []
    latest: dict[str, Row] = {}
    used: dict[str, set[str]] = {}
    for op in results.ops:
        own = by_op.get((op.op, op.backend), {})
        cells = op.cells or ({_UNSPLIT: op.outcomes} if op.outcomes else {})
        if op.op not in latest or op.backend in latest[op.op].sides:
            rows.append(Row(op.op, {}))
            latest[op.op] = rows[-1]
        status = op_status(op, list(own.values()))
        latest[op.op].sides[op.backend] = Side(op, status, cells, problems(op), own)
        used.setdefault(op.backend, set()).update(cells)
    rows.sort(key=lambda row: (list(STATUSES).index(row.status), row.op))
    columns = {
        backend: sorted(used[backend], key=_column_order) or [_UNSPLIT]
        for backend in dict.fromkeys([*results.backends, *used])
        if backend in used
    }
    kinds = {cell for cells in used.values() for cell in cells if cell}
    kinds |= {f"{found.precision}/{found.mode}" for found in findings.values()}
    split = [cell.partition("/") for cell in sorted(kinds, key=_column_order)]
    return Matrix(
        rows,
        columns,
        precisions=list(dict.fromkeys(parts[0] for parts in split)),
        modes=sorted({parts[2] for parts in split}),
        statuses=Counter(s for row in rows for s in {e.status for e in row.sides.values()}),
    )


def _column_order(cell: str) -> tuple[int, str]:
    precision = cell.partition("/")[0]
    return PRECISIONS.index(precision) if precision in PRECISIONS else len(PRECISIONS), cell

"""The findings of earlier scans from this folder, which the next scan tries first."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..core.case import Case
from ..core.errors import UsageError
from ..core.files import parse_case
from ..core.results import Finding, OpReport, decode, encode

FOLDER = ".trt_ut_cache"


class _Stored(msgspec.Struct):
    finding: Finding
    case: str


class History:
    """A cache: a file that cannot be read or written is passed over."""

    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER

    def findings(self, op: str, backend: str) -> Iterator[tuple[Finding, Case]]:
        for path in sorted(self._folder.glob("*.json")):
            if path.name.partition("-")[0] not in op.lower() and op.isidentifier():
                continue
            try:
                entry = decode(path.read_bytes(), _Stored)
                if (entry.finding.op, entry.finding.backend) == (op, backend):
                    entry.finding.id = path.stem
                    yield entry.finding, parse_case(entry.case)
            except (OSError, msgspec.DecodeError, UsageError):
                continue

    def update(self, report: OpReport) -> None:
        with contextlib.suppress(OSError):
            for name in report.resolved:
                (self._folder / f"{Path(name).name}.json").unlink(missing_ok=True)
            for finding in report.findings:
                if not finding.known and not finding.flaky:
                    self._folder.mkdir(exist_ok=True)
                    (self._folder / ".gitignore").write_text("*\n")
                    entry = encode(_Stored(finding, report.cases[finding.id])).encode()
                    (self._folder / f"{finding.id}.json").write_bytes(entry)

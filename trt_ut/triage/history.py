"""The findings of earlier scans from this folder, which the next scan tries first."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..core.entry import Entry, Source
from ..core.errors import UsageError
from ..core.files import parse_case
from ..core.results import Finding, OpReport, decode, encode
from ..core.trigger import Trigger

FOLDER = ".trt_ut_cache"


class _Stored(msgspec.Struct):
    finding: Finding
    case: str


class History:
    """A cache: a file that cannot be read or written is passed over."""

    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER

    def entries(self, op: str) -> Iterator[tuple[Entry, Finding]]:
        for path in sorted(self._folder.glob("*.json")):
            if path.name.partition("-")[0] not in op.lower() and op.isidentifier():
                continue
            with contextlib.suppress(OSError, msgspec.DecodeError, RecursionError, UsageError):
                stored = decode(path.read_bytes(), _Stored)
                if (finding := stored.finding).op == op:
                    entry = Entry(
                        source=Source.HISTORY,
                        op=op,
                        backends=[finding.backend],
                        fault=finding.fault._replace(said=finding.said or None),
                        when=finding.trigger or Trigger(),
                        cause=finding.summary,
                        path=path,
                        inline_case=parse_case(stored.case),
                    )
                    yield entry, finding

    def update(self, report: OpReport) -> None:
        with contextlib.suppress(OSError):
            for name in report.resolved:
                (self._folder / f"{Path(name).name}.json").unlink(missing_ok=True)
            for finding in report.findings:
                if not finding.known and not finding.flaky and finding.id in report.cases:
                    self._folder.mkdir(exist_ok=True)
                    (self._folder / ".gitignore").write_text("*\n")
                    stored = encode(_Stored(finding, report.cases[finding.id]))
                    (self._folder / f"{finding.id}.json").write_bytes(stored.encode())

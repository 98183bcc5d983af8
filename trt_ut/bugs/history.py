"""The history: the store of this folder's earlier findings, which the next scan tries first."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ..core.errors import UsageError
from ..core.results import OpReport
from ..core.trigger import Trigger
from .entry import Entry, Source
from .store import EntryJson, read_entry, write_entry

FOLDER = ".trt_ut_cache"


class History:
    """A cache: a file that cannot be read or written is passed over."""

    def __init__(self, root: Path) -> None:
        self._folder = root / FOLDER

    def entries(self, op: str) -> Iterator[Entry]:
        for path in sorted(self._folder.glob("*.json")):
            if path.name.partition("-")[0] not in op.lower() and op.isidentifier():
                continue
            with contextlib.suppress(UsageError):
                entry = read_entry(path, Source.HISTORY)
                if entry and entry.op == op and entry.pinned_case():
                    yield entry

    def update(self, report: OpReport) -> None:
        """The trigger of a finding that was not shrunk to the end is a guess, and is left out."""
        with contextlib.suppress(OSError, UsageError):
            for name in report.resolved:
                (self._folder / f"{Path(name).name}.json").unlink(missing_ok=True)
            for finding in report.findings:
                if not finding.known and not finding.flaky and finding.id in report.cases:
                    shrunk = finding.shrinking and finding.shrinking.finished
                    trigger = finding.trigger if shrunk else None
                    entry = EntryJson.of(finding, trigger or Trigger(requires={}))
                    path = self._folder / f"{finding.id}.json"
                    write_entry(path, entry, report.cases[finding.id])
                    (self._folder / ".gitignore").write_text("*\n")

"""A target, or one round of it, as a pytest item."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..core.errors import EXIT_UNAVAILABLE, TrtUtError
from ..core.results import OpReport
from ..engine.target import Target
from ..report.text import failure_text
from ..report.verdict import judged, skip_reason


class ScanItem(pytest.Item):
    def __init__(
        self,
        *,
        op: str,
        round_number: int,
        make_target: Callable[[], Target],
        scan: Callable[[ScanItem], None],
        **keywords: Any,
    ) -> None:
        super().__init__(**keywords)
        self.op, self.round, self.make_target, self._scan = op, round_number, make_target, scan
        self.report = OpReport()

    def runtest(self) -> None:
        try:
            self._scan(self)
        except TrtUtError as error:
            self.report.error, self.report.error_code = str(error), error.exit_code
            if error.exit_code == EXIT_UNAVAILABLE:
                self.session.shouldfail = "trt_ut cannot run on this machine"
        if text := failure_text(self.report, None):
            pytest.fail(text, pytrace=False)
        if not any(map(judged, self.report.ops)):
            pytest.skip("; ".join(map(skip_reason, self.report.ops)) or "the time budget ran out")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

"""A target, or one round of it, as a pytest item."""

from __future__ import annotations

from collections.abc import Callable
from types import MethodType
from typing import Any

import pytest

from ..core.errors import EXIT_UNAVAILABLE, TrtUtError
from ..core.results import OpReport
from ..engine.target import Target
from ..report.text import failure_text
from ..report.verdict import why_unjudged


def _no_arguments(*_: object) -> None:
    """pytest reads a test's fixtures off its function, and a scan asks for none by name."""


class ScanItem(pytest.Function):
    """To pytest it is a test like its own, so marks, fixtures and --lf apply."""

    def __init__(
        self,
        *,
        address: str,
        op: str,
        round_number: int,
        make_target: Callable[[Any], Target],
        scan: Callable[[ScanItem], None],
        **keywords: Any,
    ) -> None:
        """`make_target` is given the instance of the class that the item belongs to, if any."""
        self._address, self._make_target, self._scan = address, make_target, scan
        self.op, self.round, self.report = op, round_number, OpReport()
        instance = getattr(keywords["parent"], "newinstance", lambda: None)()
        function = _no_arguments if instance is None else MethodType(_no_arguments, instance)
        super().__init__(callobj=function, originalname="scan", **keywords)

    @property
    def nodeid(self) -> str:
        """FILE::CLASS[OP], where pytest would add a method's name."""
        return self._address

    @property
    def id(self) -> Any:
        """Its parsed form, which pytest has from 9.2."""
        return super().id.parse(self._address)

    def target(self) -> Target:
        return self._make_target(self.instance)

    def runtest(self) -> None:
        try:
            self._scan(self)
        except TrtUtError as error:
            self.report.error, self.report.error_code = str(error), error.exit_code
            if error.exit_code == EXIT_UNAVAILABLE:
                self.session.shouldfail = "trt_ut cannot run on this machine"
        if text := failure_text(self.report, None):
            pytest.fail(text, pytrace=False)
        reasons = [why_unjudged(op, self.report.findings) for op in self.report.ops]
        if all(reasons):
            pytest.skip("; ".join(reasons) or "the time budget ran out")

    def reportinfo(self) -> tuple[Any, int, str]:
        return self.path, 0, self.name

"""An op, or one round of an op, as a pytest item."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.loading import chosen_ops
from ..core.errors import EXIT_UNAVAILABLE, TrtUtError, UsageError
from ..core.results import OpReport
from ..engine.budget import Budget, budgets
from ..plugin import CONTROLLER, OPTIONS, controller
from ..report.text import finding_text
from ..report.verdict import judged, problems, skip_reason
from ..targets.op_module import Subject
from .node_ids import item_name
from .runner import runner


class ScanItem(pytest.Item):
    def __init__(
        self, *, op: str, make_subject: Callable[[], Subject], budget: Budget, **keywords: Any
    ) -> None:
        super().__init__(**keywords)
        self.op, self.make_subject, self.budget = op, make_subject, budget
        self.report = OpReport()

    def runtest(self) -> None:
        try:
            runner(self.config).scan(self)
        except TrtUtError as error:
            self.report.error, self.report.error_code = str(error), error.exit_code
            if error.exit_code == EXIT_UNAVAILABLE:
                self.session.shouldfail = "trt_ut cannot run on this machine"
        except KeyboardInterrupt:
            if not hasattr(self.config, "workerinput"):
                controller(self.config).add(self.report)
            raise
        if text := failure_text(self.report, None):
            pytest.fail(text, pytrace=False)
        if not any(map(judged, self.report.ops)):
            pytest.skip("; ".join(map(skip_reason, self.report.ops)) or "the time budget ran out")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def failure_text(report: OpReport, folder: Path | None) -> str:
    parts = [finding_text(f, folder, entry=True) for f in report.findings if not f.known]
    parts += [f"{op.op}: {problem}" for op in report.ops for problem in problems(op)]
    return "\n\n".join(filter(None, [report.error, *parts]))


def make_items(
    parent: pytest.Collector, name: str, op: str, make_subject: Callable[[], Subject]
) -> list[ScanItem]:
    """The items of one op: one, or one for each round of a time budget."""
    runner(parent.config)
    rounds = budgets(parent.config.stash[OPTIONS])
    return [
        ScanItem.from_parent(
            parent,
            name=item_name(name, op, number, len(rounds)),
            op=op,
            make_subject=make_subject,
            budget=budget,
        )
        for number, budget in enumerate(rounds)
    ]


def collect_class(parent: Any, name: str, test: type[TrtLayerAutoScanTest]) -> list[ScanItem]:
    if not test.op or test.__module__ != parent.module.__name__:
        return []  # a shared base, or a class imported from another op module
    options = parent.config.stash[OPTIONS]
    return make_items(parent, name, test.op, lambda: Subject(test, options.seed, options.precision))


def arrange(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Keep the chosen ops of this shard, and order them by round."""
    options = config.stash[OPTIONS]
    scans = [item for item in items if isinstance(item, ScanItem)]
    try:
        chosen = chosen_ops({item.op for item in scans}, options)
    except UsageError as error:
        if not hasattr(config, "workerinput"):
            raise pytest.UsageError(str(error)) from None
        warnings.warn(pytest.PytestWarning(str(error)), stacklevel=1)  # xdist cannot relay an error
        chosen = []
    others = [item for item in items if not isinstance(item, ScanItem)]
    kept = sorted((item for item in scans if item.op in chosen), key=lambda i: i.budget.start)
    config.hook.pytest_deselected(items=[item for item in scans if item.op not in chosen])
    items[:] = [*others, *kept]
    if config.pluginmanager.has_plugin(CONTROLLER):
        controller(config).expect([item.nodeid for item in kept])

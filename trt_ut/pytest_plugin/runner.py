"""The plugin of a process that runs scan items. Its workers live as long as the pytest run."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Generator
from functools import partial
from typing import Any

import pytest

from ..bugs.history import History
from ..core.errors import UsageError
from ..core.results import OpReport, encode
from ..run import Scanner
from ..targets.choose import chosen_ops
from ..workers.machine import Share, share_of_machine
from .controller import controller
from .items import ScanItem
from .local_processes import follow_controller
from .rankings import Rankings
from .settings import SETTINGS

_RUNNER = pytest.StashKey["Runner"]()


def runner(config: pytest.Config) -> Runner:
    if _RUNNER not in config.stash:
        config.stash[_RUNNER] = Runner(config)
        config.pluginmanager.register(config.stash[_RUNNER], "trt_ut-runner")
    return config.stash[_RUNNER]


class Runner:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._settings = config, config.stash[SETTINGS]
        self._options = options = self._settings.options
        self._worker = getattr(config, "workerinput", {})
        gc.set_threshold(50_000)  # at Python's own, a sixth of a scan goes to the collector
        self._available: set[str] = set()
        self._rankings = Rankings(config)
        history = None if options.no_history else History(config.invocation_params.dir)
        self._scanner = Scanner(options, self._settings.seconds_left, history, self._share)
        if self._worker.get("trt_ut_is_child"):
            follow_controller(self._scanner.stop)

    def _share(self) -> Share:
        number = int("0" + "".join(filter(str.isdigit, self._worker.get("workerid", ""))))
        return share_of_machine(number, self._worker.get("workercount", 1), self._settings.allowed)

    def scan(self, item: ScanItem) -> None:
        if self._scanner.stopped:
            return
        local = None if self._worker else controller(self._config)
        watch = local.show_progress if local else None
        prepare = partial(self._rankings.prepare, item.nodeid)
        try:
            self._scanner.scan(item.target(), item.report, watch, item.round, prepare)
        except KeyboardInterrupt:
            if local:  # pytest makes no report of this item
                local.add(item.report)
            raise

    @pytest.hookimpl(wrapper=True)
    def pytest_collection_modifyitems(
        self, items: list[pytest.Item]
    ) -> Generator[None, None, None]:
        """Keep the chosen ops of this shard, and order them by round."""
        yield
        scans = [item for item in items if isinstance(item, ScanItem)]
        self._available = {item.op for item in scans}
        chosen = self._chosen(self._available)
        kept = sorted((item for item in scans if item.op in chosen), key=lambda i: i.round)
        self._config.hook.pytest_deselected(items=[i for i in scans if i.op not in chosen])
        # The command line runs scans only, whatever other tests lie in the same files.
        others = [] if self._settings.files else [i for i in items if not isinstance(i, ScanItem)]
        items[:] = [*others, *kept]

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not self._worker and not self._config.option.collectonly:
            controller(self._config).modules |= self._available
            controller(self._config).expect([item.nodeid for item in session.items])

    def _chosen(self, available: set[str]) -> set[str]:
        try:
            return set(self._settings.ops or chosen_ops(available, self._options))
        except UsageError as error:
            if not self._worker:
                raise pytest.UsageError(str(error)) from None
            warnings.warn(pytest.PytestWarning(str(error)), stacklevel=1)  # xdist relays no error
            return set()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if isinstance(item, ScanItem) and (call.when == "call" or report.failed):
            # A plain attribute travels with the report to the controller, on any host.
            report.trt_ut, item.report = encode(item.report), OpReport()
        return report

    def pytest_sessionfinish(self) -> None:
        self._scanner.close()

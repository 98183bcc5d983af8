"""The plugin of a process that runs scan items. Its workers live as long as the pytest run."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import msgspec
import pytest

from ..engine.scan import scan_op
from ..execute.executor import Lab
from ..plugin import CONTROLLER, OPTIONS, controller
from ..targets.op_module import Subject
from ..triage.history import History
from ..workers.machine import share_of_machine
from ..workers.pool import OutOfTimeError
from .local_processes import follow_controller
from .rankings import Rankings

if TYPE_CHECKING:
    from .items import ScanItem

_NAME = "trt_ut-runner"
# At Python's usual 5 ms, a thread that draws can starve the one that feeds the backend for 0.5 s.
_SWITCH_SECONDS = 0.0005


def runner(config: pytest.Config) -> Runner:
    if not config.pluginmanager.has_plugin(_NAME):
        config.pluginmanager.register(Runner(config), _NAME)
    found = config.pluginmanager.get_plugin(_NAME)
    assert isinstance(found, Runner)
    return found


class Runner:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, config.stash[OPTIONS]
        self._lab: Lab | None = None
        self._next: Any = None
        self._ready: tuple[object, Subject] | None = None
        self._rankings = Rankings(config)
        budget = self._options.time_budget
        self._deadline = None if budget is None else time.monotonic() + budget
        self._stopped = threading.Event()
        self._switch_interval = sys.getswitchinterval()
        if hasattr(config, "workerinput"):
            follow_controller(self._stop)

    def scan(self, item: ScanItem) -> None:
        expired = self._deadline is not None and time.monotonic() >= self._deadline
        if not (expired or self._stopped.is_set()):
            with contextlib.suppress(OutOfTimeError):
                self._scan(item)

    def _stop(self) -> None:
        """From another thread: end the scan under way, as if its time had run out."""
        self._stopped.set()
        if self._lab:
            self._lab.halt()

    def _scan(self, item: ScanItem) -> None:
        options, config, lab = self._options, self._config, self._started_lab()
        subject = self._ready[1] if self._ready and self._ready[0] is item else item.make_subject()
        self._rankings.recall(item.nodeid, subject.candidates)
        subject.candidates.prepare(item.budget.stop)  # the first time, while the workers start
        self._rankings.remember(item.nodeid, subject.candidates)
        self._draw_ahead()
        local = controller(config) if config.pluginmanager.has_plugin(CONTROLLER) else None
        scan_op(
            subject,
            lab,
            item.budget,
            item.report,
            known_bugs=not options.no_known_bugs,
            history=None if options.no_history else History(config.invocation_params.dir),
            deadline=self._deadline,
            progress=lambda text: local.status(f"{item.op}: {text}") if local else None,
        )

    def _started_lab(self) -> Lab:
        if self._lab is None:
            options = self._options
            worker = getattr(self._config, "workerinput", {})
            number = int("0" + "".join(filter(str.isdigit, worker.get("workerid", ""))))
            jobs = worker.get("workercount", 1)
            device, spares = share_of_machine(number, jobs)
            lanes = self._config.getoption("trt_lanes", 1)
            self._lab = Lab(
                options.backend,
                reference=options.reference,
                timeout=options.timeout,
                # Starting an idle worker would hold up the other jobs' builds.
                spares=int(jobs == 1),
                max_spares=spares,
                lanes=lanes,
                device=device,
            )
            if self._stopped.is_set():
                self._lab.halt()
        return self._lab

    def _draw_ahead(self) -> None:
        """Draw the next op's candidates while this one's engines build."""
        self._ready = None
        if not hasattr(self._next, "make_subject"):
            return
        with contextlib.suppress(Exception):  # the next item will meet the error itself
            subject = self._next.make_subject()
            if subject.draws_ahead:
                self._ready = (self._next, subject)
                self._rankings.recall(self._next.nodeid, subject.candidates)
                sys.setswitchinterval(_SWITCH_SECONDS)
                arguments = (subject, self._next.budget.stop)
                threading.Thread(target=_draw_quietly, args=arguments, daemon=True).start()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, nextitem: Any) -> Generator[None, object, object]:
        self._next = nextitem
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        report = yield
        if call.when == "call" and hasattr(item, "make_subject"):
            # A plain attribute travels with the report to the controller, on any host.
            report.trt_ut = msgspec.json.encode(item.report).decode()
            item.report = None
        return report

    def pytest_sessionfinish(self) -> None:
        sys.setswitchinterval(self._switch_interval)
        if self._lab:
            self._lab.close()


def _draw_quietly(subject: Subject, stop: int) -> None:
    with contextlib.suppress(Exception):
        subject.candidates.prepare(stop)

"""A model's checks, several at once: one for each backend, precision and part."""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace

from ..backends.base import BackendInfo
from ..core.case import Case
from ..core.outcomes import Outcome
from ..core.pir import pir_ops
from ..core.verdict import Verdict
from ..engine.backend_scan import BackendScan
from ..engine.events import Judged
from ..generate.candidates import Candidate
from ..report.terminal import Terminal
from ..triage.reduce import Reduced
from ..workers.pool import HaltedError
from .model_check import ModelCheck


def usage_of(model: Case, backend: BackendInfo, *, whole: bool) -> str:
    """Paddle 3 runs the passes before its converters only if every op of the model converts."""
    registered = {op for each in backend.converters.values() for op in each.ops}
    converts = whole and all(pir_ops(op.type) & registered for op in model.ops)
    return "unfolded" if "unfolded" in backend.usages and registered and not converts else "plain"


@dataclass
class PartCheck:
    """It works on a copy of the scan, so that no result depends on which check ends first."""

    scan: BackendScan
    case: Case
    part: str  # empty for a whole model
    runs: int | None
    _events: list[Judged] = field(default_factory=list)
    _filed: list[Reduced] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._own = copy.copy(self.scan)
        self._own.notes, self._own.depths = [], []

    def run(self, terminal: Terminal) -> None:
        backend = self.scan.judge.executor.info(self.scan.backend)
        case = replace(self.case, usage=usage_of(self.case, backend, whole=not self.part))
        terminal, whole = terminal.about(self.part), not self.part
        check = ModelCheck(self._own, case, self.runs, terminal, self._filed.append, whole=whole)
        for event in check.run():
            self._events.append(event)

    def hand_over(self) -> Iterator[Judged]:
        """Give the scan what there is so far. Of several plots by depth, it keeps the longest."""
        scan, own, part = self.scan, self._own, self.part
        while self._filed:
            if part:  # how it fares without the culprit says nothing of the model
                self._filed[0].culprit.without = None
            with contextlib.suppress(HaltedError):
                scan.culprits.file(self._filed.pop(0))
        scan.notes += [f"{part}, {note}" if part else note for note in own.notes]
        scan.depths = max(scan.depths, own.depths, key=lambda each: each[-1].ops if each else 0)
        scan.workaround, own.notes = scan.workaround or own.workaround, []
        while self._events:
            if part and self._events[0].verdict.outcome is Outcome.SKIPPED:
                scan.unjudged.append(part)
            yield self._events.pop(0)


@dataclass
class OpCheck:
    """Of a harvested op."""

    scan: BackendScan
    case: Case
    _verdict: Verdict | None = None

    def run(self, terminal: Terminal) -> None:
        terminal.step(f"{self.scan.backend}: {self.case.op.type} alone")
        self._verdict = self.scan.judge(self.case)

    def hand_over(self) -> Iterator[Judged]:
        verdict, self._verdict = self._verdict, None
        if verdict:
            with contextlib.suppress(HaltedError):
                verdict = self.scan.culprits.add(Candidate(self.case), verdict)
            yield Judged(self.scan.backend, verdict)


Check = PartCheck | OpCheck


def run_checks(checks: Sequence[Check], lanes: int, terminal: Terminal) -> Iterator[Judged]:
    """Their events come in order. Whatever stops them, each hands over what it has."""
    executor, lanes = checks[0].scan.judge.executor, min(lanes, len(checks))
    terminal.expect(len(checks))
    executor.widen(lanes)
    threads = ThreadPoolExecutor(lanes, "trt_ut-lane")
    try:
        ahead = [threads.submit(each.run, terminal) for each in checks] if lanes > 1 else []
        for number, check in enumerate(checks):
            ahead[number].result() if ahead else check.run(terminal)
            terminal.tick()
            yield from check.hand_over()
    except (Exception, KeyboardInterrupt):
        if lanes > 1:
            executor.halt()
            threads.shutdown(cancel_futures=True)
        for check in checks:
            yield from check.hand_over()
        raise
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

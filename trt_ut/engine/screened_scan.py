"""A screen, and the engines that follow it. The two together say where a fault lies."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..backends.registry import backend_class
from ..bugs.entry import Entry
from ..core.case import Case
from ..core.options import Options
from ..generate.candidates import Candidate, Candidates
from ..triage.findings import make_finding
from ..triage.shrink import Allowance
from .backend_scan import BackendScan
from .budget import Budget
from .events import Finished, Found, Judged
from .judge import Judge
from .lanes import in_step
from .proving import prove_triggers
from .screen import Ranked, Screen

_STAGES = 3  # cases under way at once: at the reference, at the backend and at the base
_RETRIES = 3  # of a finding's cases as they were drawn, if its smallest one passes on an engine
# What a finding takes from its engine. The networks have told the rest.
_OF_THE_ENGINE = "outcome summary stage log feed shapes difference error base".split()


class ScreenedScan:
    def __init__(self, judge: Judge, candidates: Candidates, budget: Budget, options: Options):
        self.judge, self.backend, self._budget = judge, judge.backend, budget
        self._candidates = candidates
        self._screen = Screen(replace(judge, screen=True), candidates, budget, options)
        builds = backend_class(judge.backend)._builds
        self._engines = BackendScan(judge, candidates, budget, options) if builds else None
        self.warnings = self._screen.warnings
        self._retries: list[Ranked] = []
        self._untried: list[Found] | None = None  # the screen's findings, once it has ended
        self._settled: list[Found] = []
        self._unconfirmed = 0

    def run_history(self, earlier: Sequence[Entry]) -> Iterator[Judged]:
        for each in earlier:
            fails = self._screen.judge(each.pinned_case()).failed
            yield from (self._screen if fails else self._engines or self._screen).run_history(
                [each]
            )

    def run(self) -> Iterator[Judged]:
        screen, engines, executor = self._screen, self._engines, self.judge.executor
        for batch in screen.batches():
            yield from in_step(iter(batch), [screen], _STAGES + executor.lanes - 1)
        screen.group(self._budget.shrinking)
        if self._budget.proves:
            yield from prove_triggers(screen, self._candidates, self._budget)
        pinned = {k.entry.path: k for k in screen.known if self._budget.pinned}
        if not engines:
            yield from screen.run_pinned(pinned)
            return
        # A bug whose network is right may be TensorRT's, which only an engine shows.
        networks = {path: known.run_pinned(0) for path, known in pinned.items()}
        yield from screen.run_pinned([path for path in pinned if networks[path].failed])
        screen.group(self._budget.shrinking)
        yield from self._confirm(engines)
        cases = itertools.chain(self._retries, screen.for_engines())
        yield from in_step(cases, [engines], executor.lanes if self.judge.target.concurrent else 1)
        unsettled = (path for path, verdict in networks.items() if not verdict.failed)
        yield from engines.run_pinned([p for p in unsettled if screen.needs_engine(networks[p])])

    def _confirm(self, engines: BackendScan) -> Iterator[Judged]:
        """Build the case of each new finding. One that its engine doesn't show is no finding."""
        found = list(self._screen.findings())
        self._settled = [each for each in found if each.finding.known]
        self._untried = untried = [each for each in found if not each.finding.known]
        while untried:
            finding, verdict = untried[0].finding, engines.judge(untried[0].verdict.case)
            engines.spent.add(verdict, sure=False)
            if engines.triage.is_new(verdict):
                shown = make_finding(finding.op, finding.backend, verdict)
                for name in _OF_THE_ENGINE:
                    setattr(finding, name, getattr(shown, name))
                screened = untried[0]
                self._settled.append(replace(screened, verdict=verdict, network=screened.verdict))
            else:
                engines.triage.add(Candidate(verdict.case), verdict)
                self._unconfirmed += finding.count * (not verdict.failed)
                self._retries += self._screen.failing(finding.ranks)[:_RETRIES]
            del untried[0]
            yield Judged(self.backend, verdict)

    def group(self, allowance: Allowance | None) -> None:
        for each in filter(None, (self._screen, self._engines)):
            each.group(allowance)

    def findings(self) -> Iterator[Found]:
        """A scan that was cut short still gives those that no engine has tried."""
        yield from self._settled
        for found in self._screen.findings() if self._untried is None else self._untried:
            if self._engines and not found.finding.known:
                found.finding.summary += "; the scan ended before an engine could confirm it"
            yield found
        yield from self._engines.findings() if self._engines else ()

    def finish(self, drawn: Sequence[Case], seconds: float, cut_short: bool) -> Finished:
        screened = self._screen.finish(drawn, seconds, cut_short)
        if not self._engines:
            return screened
        built = self._engines.finish(drawn, seconds, cut_short)
        bugs = zip(screened.known_bugs, built.known_bugs, strict=True)
        return replace(
            screened,
            known_bugs=[first if later.status == "not-run" else later for first, later in bugs],
            problems=built.problems,
            warnings=list(dict.fromkeys([*screened.warnings, *built.warnings])),
            resolved=[*screened.resolved, *built.resolved],
            unconfirmed=self._unconfirmed,
        )

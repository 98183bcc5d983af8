"""A target's failures on one backend, each sorted under the op, the pair or the pass at fault."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..authoring.strategies import Draw
from ..backends.registry import backend_class
from ..bugs.entry import Entry, Source
from ..bugs.matching import Known, KnownBugs
from ..bugs.store import entries_of, read_store
from ..core.case import Case
from ..core.options import Options
from ..core.outcomes import Outcome
from ..core.program import Place
from ..core.results import Finding
from ..core.verdict import Verdict
from ..generate.candidates import Candidate
from ..triage.grouping import Grouper
from ..triage.reduce import Reduced
from ..triage.shrink import Allowance
from ..triage.sorting import Triage
from ..triage.variants import variants
from ..workers.pool import HaltedError
from .events import Found
from .judge import Judge
from .minimize import minimize


class Culprits:
    def __init__(
        self, judge: Judge, options: Options, build: Callable[[Draw], Case] | None = None
    ) -> None:
        self._judge, self._options, self._op = judge, options, judge.target.op
        executor, backend = judge.executor, judge.backend
        self._versions = executor.versions(backend)
        self._installs = [e.versions(backend) for e in (executor, executor.base) if e]
        self._triages: list[Triage] = []
        self._homes: dict[tuple[str, Place | None], Triage] = {}
        #: Of the target's own op.
        self.own = self._add_triage(self._op, judge.target.known_bugs, build)
        self._homes[self._op, None] = self.own

    def _add_triage(
        self, op: str, listed: Iterable[Entry], build: Callable[[Draw], Case] | None = None
    ) -> Triage:
        judge, options = self._judge, self._options
        accepted = read_store(Path(options.baseline), Source.BASELINE) if options.baseline else []
        listed = [] if options.no_known_bugs or judge.target.given else listed
        entries = [*listed, *entries_of(op, accepted)]
        known = KnownBugs(Known(e, judge, self._trusts(e)) for e in entries if self.applies(e))

        def judge_variant(case: Case, timeout: float) -> Verdict:
            """For shrinking, which must not turn a new finding into a case of an old bug."""
            verdict = judge(case, timeout=timeout)
            if verdict.failed and not triage.is_new(verdict):
                return Verdict(case, Outcome.SKIPPED, "an older bug explains it")
            return verdict

        near = partial(variants, defaults_of=lambda op: judge.executor.describe(op).defaults)
        grouper = Grouper(build, judge_variant, judge.repeat, near)
        self._triages.append(triage := Triage(op, judge.backend, known, grouper))
        return triage

    def applies(self, entry: Entry) -> bool:
        backends = (self._judge.backend, *backend_class(self._judge.backend)._shares_bugs_of)
        return any(entry.applies(name, install) for name in backends for install in self._installs)

    def _trusts(self, entry: Entry) -> bool:
        """Beside a base, on another install and in a baseline, an entry only names failures."""
        own = entry.source is Source.LISTED and entry.made_for(self._versions)
        own = own and self._judge.backend in entry.backends and not self._judge.screen
        return own and entry.op == self._op and not self._judge.executor.base

    def add(self, candidate: Candidate, verdict: Verdict, rank: int | None = None) -> Verdict:
        """Returns the verdict as it is to be counted: a reduced case may fail in another way."""
        runs = self._options.shrink_runs
        reduced = self.own.is_new(verdict) and minimize(candidate, verdict, self._judge, runs)
        if not reduced:
            self.own.add(candidate, verdict, rank)
            return verdict
        self.file(reduced, rank)
        return replace(verdict, outcome=reduced.verdict.outcome, detail=reduced.verdict.detail)

    def file(self, reduced: Reduced, rank: int | None = None) -> None:
        """Findings at different ops of a model stay apart, since each has its own remedy."""
        name, places = reduced.culprit.name, [*reduced.culprit.places, *reduced.culprit.alike]
        keys: Sequence[tuple[str, Place | None]]
        keys = [(name, place) for place in places] or [(name, None)]
        triage = next((self._homes[key] for key in keys if key in self._homes), None)
        triage = triage or self._add_triage(name, self._judge.target.known_bugs_of(name))
        self._homes |= dict.fromkeys(keys, triage)
        triage.add(Candidate(reduced.verdict.case), reduced.verdict, rank)

    def group(self, allowance: Allowance | None) -> None:
        for triage in self._triages:
            triage.group(None if self._judge.target.as_is else allowance)

    def findings(self) -> Iterator[Found]:
        for triage in self._triages:
            for finding, verdict, failed in triage.findings():
                finding.target = "" if triage is self.own else self._op
                if self._judge.target.given and not finding.bug:
                    self._name_its_bug(finding, verdict)
                if self._judge.target.as_is:
                    finding.trigger = None
                yield Found(finding, verdict, failed)

    def _name_its_bug(self, finding: Finding, verdict: Verdict) -> None:
        """A user's own case is wrong even if the bug is known, which only names the finding."""
        target = self._judge.target
        entries = () if self._options.no_known_bugs else target.known_bugs_of(finding.op)
        listed = KnownBugs(Known(e, self._judge, trusted=False) for e in entries if self.applies(e))
        with contextlib.suppress(HaltedError):
            if known := listed.explaining(verdict):
                known.entry.name(finding)

    def warnings(self) -> list[str]:
        return [line for triage in self._triages for line in triage.other_kinds()]

"""Configuration with which a model passes. It is given only after the whole model ran with it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..backends.base import Change
from ..backends.registry import backend_class
from ..core.case import Case, Trial
from ..core.outcomes import Outcome
from ..core.verdict import Verdict
from ..engine.judge import Judge
from ..report.display import count, some


class Workaround(NamedTuple):
    lines: str = ""
    why_none: str = ""


@dataclass
class Workarounds:
    model: Case
    judge: Judge
    whole: bool  # as a part of a model with control flow is not
    refused: Collection[int]  # the ops that the backend leaves to Paddle by itself, so far
    step: Callable[[str], None]
    note: Callable[[str], None]
    faults: Change = field(default_factory=Change)  # what avoids those that were found

    def avoid_pass(self, name: str) -> None:
        if name not in self.faults.passes:
            self.faults.passes.append(name)

    def avoid_ops(self, ops: Sequence[int], failure: Verdict) -> None:
        in_half = self._can_keep_in_float and self.fails_in_half_alone(failure)
        (self.faults.in_float if in_half else self.faults.outside).extend(ops)

    def fails_in_half_alone(self, failure: Verdict) -> bool:
        case = failure.case
        return case.precision == "fp16" and not self.judge(replace(case, precision="fp32")).failed

    def around_faults(self, suspects: Sequence[int]) -> Workaround:
        """One for them all, since the model has to pass with it. `suspects` may overflow."""
        faults = self.faults
        if not self._lines(faults):
            return Workaround()  # the route has no such settings
        if not self.whole:
            return Workaround(why_none=f"{self._told(faults)} {_IN_PARTS}")
        if (verdict := self._tried(faults)).failed and faults.in_float:
            faults = Change(faults.passes, [*faults.outside, *faults.in_float])
            verdict = self._tried(faults)
        may_overflow = verdict.failed and suspects and self._can_keep_in_float
        if may_overflow and (found := self._in_float(suspects, faults)).lines:
            return found
        if verdict.outcome is Outcome.PASS:
            return Workaround(self._lines(faults))
        end = "did not make the model pass" if verdict.failed else "could not be tried here"
        return Workaround(why_none=f"{self._told(faults)} {end}: {verdict.detail}")

    def in_half(self, verdict: Verdict, suspects: Sequence[int]) -> tuple[Verdict, str]:
        """The verdict and the lines for a model that overflow or rounding alone left unjudged."""
        if not self._can_keep_in_float:
            if suspects:
                self.note("what depends on it went unjudged: keep its op in fp32.")
            return verdict, ""
        as_it_is = self._tried(Change()) if suspects else None
        if as_it_is and as_it_is.outcome is Outcome.PASS:
            self.note("the engine's results are right all the same, on these inputs.")
            return as_it_is, ""
        if as_it_is and not as_it_is.failed:
            return verdict, ""
        lines, why_none = self._in_float(suspects, Change())
        self.note("it passes with some ops in fp32, and not as it is." if lines else f"{why_none}.")
        return replace(verdict, outcome=Outcome.SKIPPED, detail="it is wrong in fp16 alone"), lines

    @property
    def _can_keep_in_float(self) -> bool:
        """A network does not show what half's range and rounding do in an engine."""
        of_an_engine = self.model.precision == "fp16" and self.whole and self.judge.builds
        return of_an_engine and bool(self._lines(Change(in_float=[0])))

    def _in_float(self, suspects: Sequence[int], beside: Change) -> Workaround:
        """A small set of ops to keep in fp32: the suspects or else all, less each needless type."""
        ops = self.model.ops

        def passes(kept: list[int]) -> bool:
            return self._tried(replace(beside, in_float=kept)).outcome is Outcome.PASS

        starts = [list(suspects)] * (0 < len(suspects) < len(ops)) + [list(range(len(ops)))]
        if not (kept := next(filter(passes, starts), None)):
            return Workaround(why_none="it fails even when every op is asked to stay in fp32")
        for name in dict.fromkeys(ops[index].type for index in kept):
            fewer = [index for index in kept if ops[index].type != name]
            if fewer and passes(fewer):
                kept = fewer
        return Workaround(self._lines(replace(beside, in_float=kept)))

    def _tried(self, change: Change) -> Verdict:
        """The backend runs the very lines that are printed."""
        self.step(f"trying the whole model, {self._told(change) or 'as it is'}")
        trial = Trial(self._lines(change), splits=bool(change.outside or self.refused))
        return self.judge(replace(self.model, trial=trial))

    def _lines(self, change: Change) -> str:
        return "\n".join(backend_class(self.judge.backend)._workaround(self.model, change))

    def _told(self, change: Change) -> str:
        def named(ops: Sequence[int]) -> str:
            types = list(dict.fromkeys(self.model.ops[index].type for index in ops))
            return f"{count(len(ops), 'op')} ({some(types, 3)})"

        parts = {
            f"dropping {' and '.join(change.passes)}": change.passes,
            f"leaving {named(change.outside)} to Paddle": change.outside,
            f"keeping {named(change.in_float)} in fp32": change.in_float,
        }
        return " and ".join(text for text, applies in parts.items() if applies)


def around_overflow(model: Case, name: str) -> list[int]:
    """The ops that write or read that tensor."""
    return [i for i, op in enumerate(model.ops) if name in (*op.output_names, *op.input_names)]


_IN_PARTS = "could not be tried here: a model with control flow is run only in parts"

"""Configuration with which a model passes. It is given only after the whole model ran with it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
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
    refuses: bool  # whether the backend leaves some ops to Paddle by itself
    step: Callable[[str], None]

    @property
    def can_keep_in_float(self) -> bool:
        """A network does not show what half's range and rounding do in an engine."""
        of_an_engine = self.model.precision == "fp16" and self.whole and self.judge.builds
        return of_an_engine and bool(self._lines(Change(in_float=[0])))

    def around(self, faults: Change, suspects: Sequence[int]) -> Workaround:
        """`faults.in_float` fail in fp16 alone. `suspects` are ops that may overflow."""
        if not self._lines(faults):
            return Workaround()  # the route has no such settings
        if not self.whole:
            return Workaround(why_none=f"{self._told(faults)} {_IN_PARTS}")
        if (verdict := self.tried(faults)).failed and faults.in_float:
            faults = Change(faults.passes, [*faults.outside, *faults.in_float])
            verdict = self.tried(faults)
        may_overflow = verdict.failed and suspects and self.can_keep_in_float
        if may_overflow and (found := self.in_float(suspects, faults)).lines:
            return found
        if verdict.outcome is Outcome.PASS:
            return Workaround(self._lines(faults))
        end = "did not make the model pass" if verdict.failed else "could not be tried here"
        return Workaround(why_none=f"{self._told(faults)} {end}: {verdict.detail}")

    def in_float(self, suspects: Sequence[int], beside: Change) -> Workaround:
        """A small set of ops to keep in fp32: the suspects or else all, less each needless type."""
        ops = self.model.ops

        def passes(kept: list[int]) -> bool:
            return self.tried(replace(beside, in_float=kept)).outcome is Outcome.PASS

        starts = [list(suspects)] * (0 < len(suspects) < len(ops)) + [list(range(len(ops)))]
        if not (kept := next(filter(passes, starts), None)):
            return Workaround(why_none="it fails even when every op is asked to stay in fp32")
        for name in dict.fromkeys(ops[index].type for index in kept):
            fewer = [index for index in kept if ops[index].type != name]
            if fewer and passes(fewer):
                kept = fewer
        return Workaround(self._lines(replace(beside, in_float=kept)))

    def tried(self, change: Change) -> Verdict:
        """The backend runs the very lines that are printed."""
        self.step(f"trying the whole model, {self._told(change) or 'as it is'}")
        trial = Trial(self._lines(change), splits=bool(change.outside) or self.refuses)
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

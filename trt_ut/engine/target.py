"""What a scan needs of whatever is under test."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from ..backends.registry import pir_refusal
from ..bugs.entry import Entry
from ..core.case import PRECISIONS, Case
from ..core.options import Options
from ..core.verdict import Check
from ..execute.executor import Executor
from ..generate.candidates import Candidates
from .budget import Budget, budgets


class Target(Protocol):
    """Yields cases, and says what is expected of them. Inherit from it to get the defaults.

    Making one must be cheap. A mistake in the user's own code raises `UsageError`.
    """

    #: The name that its results go under.
    op: str
    #: Tells it from others of the same op in its file.
    name: str
    path: Path
    precisions: Sequence[str] = PRECISIONS
    known_bugs: Sequence[Entry] = ()
    #: Mutants that cannot change a result, each with the reason.
    no_effect: Mapping[str, str] = {}
    #: What limits its cases, such as why it has none.
    warning: str = ""
    #: Whether several of its cases may be built at once.
    concurrent: bool = False
    #: Whether its cases are so cheap to draw that a thousand may be screened.
    plentiful: bool = False
    #: Whether its cases are a user's own, so that each failure is reduced and filed by its op.
    given: bool = False
    #: Whether they are parts of a model, whose sizes and weights a finding should not keep.
    model: bool = False
    #: Whether a finding keeps its case as it is, with no further runs and so no trigger.
    as_is: bool = False
    #: Whether `op` names a pass, which must rewrite a case for it to pass.
    pattern: bool = False
    #: Whether its cases are of PIR ops, which few backends take.
    pir: bool = False

    def candidates(self) -> Candidates:
        """A new ranked list of its cases."""

    def budgets(self, options: Options) -> list[Budget]:
        """As many as `budgets` gives."""
        return budgets(options)

    def known_bugs_of(self, name: str) -> Sequence[Entry]:
        """Of another op, of a pair or of a pass, in which a failure's fault turns out to lie."""
        return ()

    def must_convert(self, case: Case) -> bool:
        """Whether it is a failure if the converter declines the case."""
        return False

    def own_check(self, case: Case) -> Check | None:
        """A comparison that has the last word on the case's shapes and values."""
        return None


def refusals(target: Target, executor: Executor) -> dict[str, str]:
    """Why each backend could pass none of its cases, if that holds of all. Then none is drawn."""
    if target.pir:
        reasons = {name: pir_refusal(name, executor.info(name)) for name in executor.backends}
    elif target.pattern:
        reasons = {
            name: "" if target.op in executor.info(name).passes else f"{name} lacks this pass"
            for name in executor.backends
        }
    else:
        return {}
    return reasons if all(reasons.values()) else {}

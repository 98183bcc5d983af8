"""A target's cases on one backend, set beside the base install if there is one."""

from __future__ import annotations

from dataclasses import dataclass

from ..backends.paddle.reference import Prepared
from ..backends.registry import backend_class
from ..core.case import Case
from ..core.outcomes import VALUES, Outcome
from ..core.verdict import Verdict
from ..execute.classify import point_at
from ..execute.executor import Executor
from ..triage.standing import Rerun, Standing, standing, worsening
from .target import Target

_FIXED_REPEATS = 3


@dataclass(frozen=True)
class Judge:
    target: Target
    executor: Executor
    backend: str
    screen: bool = False  # whether it judges networks, and builds no engine

    def __call__(
        self, case: Case, prepared: Prepared | None = None, *, timeout: float | None = None
    ) -> Verdict:
        """The base makes the network of every case, but builds only one that fails or is declined.

        Another install has its own reference, which the change may have touched as well.
        """
        executor = self.executor
        verdict = self._on(executor, case, prepared, timeout=timeout)
        if executor.base and (
            verdict.screened or verdict.failed or verdict.outcome is Outcome.DECLINED
        ):
            alike = executor.only_converters_differ
            shared, like = (prepared, verdict) if alike else (None, None)
            base = self._on(executor.base, case, shared, timeout=timeout, like=like)
            verdict.base = base
            if worse := worsening(verdict, base):
                point_at(verdict, worse[0])
                base.detail += worse[1] and f"; {worse[1]}"
            converts = (base.built or base.conversion.network) and not base.failed
            if converts and verdict.outcome is Outcome.DECLINED is not base.outcome:
                verdict.detail += ", but the base converts it" * (not verdict.unwanted)
                verdict.unwanted = True
        return verdict

    def roughly(self, case: Case) -> Verdict:
        """Without the allowance, which takes most of the time. A mismatch means nothing."""
        return self(case, self.executor.prepare(case, magnitudes=False))

    def lazily(self, prepared: Prepared) -> Verdict:
        """For quick builds. The allowance is worked out only if the case needs it to pass."""
        verdict = self(prepared.case, prepared)
        of_values = any(each.kind == VALUES for each in verdict.differences)
        return self(prepared.case) if of_values and not verdict.screened else verdict

    @property
    def builds(self) -> bool:
        return backend_class(self.backend)._builds

    def cannot_deploy(self, verdict: Verdict) -> bool:
        """Whether it declines a model's op, and has no Paddle to leave that to."""
        return verdict.outcome is Outcome.DECLINED and not backend_class(self.backend)._falls_back()

    def repeat(self, verdict: Verdict) -> Standing:
        """Run a new failure's case again, to learn how it stands."""
        case, stale = verdict.case, self._may_be_stale(verdict)

        def rerun(executor: Executor) -> Rerun:
            return lambda first: self._on(executor, case, fresh=first and stale)

        base = self.executor.base
        return standing(verdict, rerun(self.executor), rerun(base) if base else None)

    def _may_be_stale(self, verdict: Verdict) -> bool:
        """Whether the leftovers of other cases could explain it, so that it takes a fresh worker.

        An error of the build, or a dtype, is settled before any memory of the card is read.
        """
        if verdict.screened:
            return verdict.outcome is Outcome.CRASH
        settled = verdict.outcome is Outcome.BUILD_ERROR or verdict.signature.kind == "dtype"
        return not settled or self.executor.pool(self.backend).outlived_a_crash

    def is_fixed(self, verdict: Verdict) -> bool:
        """Whether a pinned case keeps passing, and keeps failing on the base if there is one.

        Some bugs depend on the kernel that TensorRT picks for a build. Beside a base, to decline
        the case is a fix too.
        """
        case, base = verdict.case, self.executor.base
        if verdict.failed or verdict.outcome not in (Outcome.PASS, base and Outcome.DECLINED):
            return False
        for _ in range(_FIXED_REPEATS):
            if base and not self._on(base, case).failed:
                return False
            if self._on(self.executor, case).outcome is not verdict.outcome:
                return False
        return True

    def _on(
        self,
        executor: Executor,
        case: Case,
        prepared: Prepared | None = None,
        *,
        timeout: float | None = None,
        fresh: bool = False,
        like: Verdict | None = None,
    ) -> Verdict:
        check = self.target.own_check(case)
        verdict = executor.judge(
            case,
            self.backend,
            prepared,
            check=check,
            timeout=timeout,
            fresh=fresh,
            screen=self.screen,
            like=like,
        )
        left_to_paddle = verdict.outcome is Outcome.DECLINED and not verdict.excused
        if left_to_paddle and not verdict.unwanted and self.target.must_convert(case):
            verdict.unwanted = True
            verdict.detail += ", but the op module says that it must convert"
        return verdict

"""From what a worker did with a case to the case's outcome."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

import numpy as np

from ..backends.base import BackendInfo
from ..backends.paddle.reference import Prepared
from ..backends.registry import WHO_TAKES_PIR, pir_refusal
from ..core.case import USAGES, Arrays, Case
from ..core.outcomes import CORRUPT_MEMORY, KINDS, VALUES, Outcome
from ..core.results import Difference
from ..core.verdict import Check, Verdict
from ..oracle.compare import Expectation, describe, relative_errors
from ..workers.logs import (
    ERROR_LENGTH,
    error_lines,
    first_error,
    headline,
    heap_complaint,
    shortened,
    stack_of,
    without_particulars,
)
from ..workers.process import Reply
from ..workers.serve import Execution


def skip_reason(case: Case, backend: str, info: BackendInfo) -> str | None:
    if case.precision not in info.precisions:
        return f"{backend} has no {case.precision}"
    if case.device_inputs and not info.device_inputs:
        return f"{backend} takes no device inputs"
    if case.usage not in ("plain", *info.usages):
        return f"{backend} has no {USAGES[case.usage]}"
    if case.pattern and not info.passes:
        return f"{backend} runs none of Paddle's passes"
    if case.is_pir and not info.takes_pir:
        return f"{pir_refusal(backend, info)}; {WHO_TAKES_PIR}"
    return None


def classify(
    prepared: Prepared,
    reply: Reply,
    info: BackendInfo,
    timeout: float,
    check: Check | None = None,
    *,
    screened: bool = False,
) -> Verdict:
    error = str(reply.error) if reply.error else None
    execution: Execution = reply.value or Execution(error=error)
    stage, _, feed = reply.stage.partition(" ")
    verdict = Verdict(prepared.case, Outcome.PASS, stage=stage, feed=int(feed or 0))
    ran = stage in ("run", "reload") or execution.built
    verdict.built, verdict.nodes = ran and not execution.eliminated, execution.nodes
    verdict.screened, verdict.conversion = screened, execution.conversion
    if screened and execution.built:
        verdict.built, verdict.stage = False, "run"
        verdict.feed = min(len(execution.outputs), len(prepared.expected) - 1)
    output = f"{reply.log}\n{execution.error or ''}"

    def conclude(outcome: Outcome, detail: str) -> Verdict:
        verdict.outcome, verdict.detail = outcome, detail
        if verdict.failed:
            verdict.log, verdict.expected = error_lines(output), prepared.expected
        return verdict

    if refusal := info.refusal and re.search(info.refusal, output):
        verdict.built, verdict.excused = False, True
        return conclude(Outcome.DECLINED, _without_names(refusal[0]))
    wanted, nodes = verdict.case.expected_nodes, execution.nodes
    if wanted and nodes and wanted != nodes:
        verdict.stage, verdict.unwanted = "build", nodes[0] < wanted[0]
        counts = "the engines and other ops number {} and {}, not {} and {}".format(*nodes, *wanted)
        return conclude(Outcome.DECLINED if verdict.unwanted else Outcome.MISMATCH, counts)
    if execution.declined is not None:
        verdict.excused = execution.excused
        return conclude(Outcome.DECLINED, execution.declined)
    if execution.lacking:
        return conclude(Outcome.BLOCKED, execution.lacking)
    lack = re.search(info.machine_fault or "(?!)", output)
    if lack and (reply.timed_out or reply.fatal or execution.error):
        reason = next(iter(execution.blocked.values()), f"this machine cannot run it: {lack[0]}")
        return conclude(Outcome.BLOCKED, reason)
    if reply.timed_out:
        return conclude(Outcome.TIMEOUT, f"no answer in {timeout:g} s, during {stage or 'start'}")
    if reply.fatal:
        cause = (heap := heap_complaint(reply.log)) or first_error(reply.log)
        ending = f"{reply.fatal} during {stage}" + (cause and ": ")
        verdict.error = (
            CORRUPT_MEMORY if heap else without_particulars(ending + cause[:ERROR_LENGTH])
        )
        if cause.startswith("FatalError: ") and (stack := stack_of(reply.log)):
            cause = "in " + ", under ".join(stack[:2])  # Paddle's own words only name the signal
        return conclude(Outcome.CRASH, ending + cause)
    if execution.error:
        outcome = Outcome.RUN_ERROR if execution.built else Outcome.BUILD_ERROR
        cause = headline(execution.error)
        verdict.error = without_particulars(cause[:ERROR_LENGTH])
        return conclude(outcome, cause)
    differences = _compare(prepared, execution, verdict)
    if check and (not differences or differences[0].kind in ("shape", VALUES)):
        if not (objection := _objection(check, prepared, execution)):
            differences = []
        elif not differences:
            verdict.stage, verdict.feed = "run", objection[0]
            return conclude(Outcome.MISMATCH, objection[1])
    if differences:
        verdict.differences = differences
        point_at(verdict, differences[0])
        return conclude(Outcome.MISMATCH, verdict.detail)
    if execution.blocked:
        return conclude(Outcome.BLOCKED, next(iter(execution.blocked.values())))
    if execution.eliminated or execution.unproven:
        verdict.excused = True
        return conclude(Outcome.DECLINED, execution.unproven or "a pass eliminated the op")
    own = verdict.case.subject_outputs
    if not own:
        return conclude(Outcome.SKIPPED, "no fetched output depends on the op under test")
    if not any(outputs[name].size for outputs in prepared.expected for name in own):
        return conclude(Outcome.SKIPPED, "the op computed no element, so only shapes were compared")
    if verdict.unstable >= sum(a.size for outputs in prepared.expected for a in outputs.values()):
        cause = (
            f"{prepared.overflow} overflows half" if prepared.overflow else "rounding decides each"
        )
        return conclude(Outcome.SKIPPED, f"no element is stable enough to judge, as {cause}")
    return verdict


def point_at(verdict: Verdict, difference: Difference) -> None:
    """Make one of a mismatch's differences the one that it is known by."""
    verdict.difference, verdict.feed, verdict.stage = difference, difference.feed, difference.stage
    verdict.detail = describe(difference)
    verdict.error = _form(difference)


def _form(difference: Difference) -> str:
    """Only these two tell a bug: other wrong shapes and dtypes vary with the case within one."""
    if difference.kind == "dtype" and difference.expected_dtype == "float16":
        return f"{difference.actual_dtype} for float16"
    scalar = not difference.expected_shape and set(difference.actual_shape) == {1}
    return "dims of size 1 for a scalar" if scalar and difference.kind == "shape" else ""


def _compare(prepared: Prepared, execution: Execution, verdict: Verdict) -> list[Difference]:
    """Of all feeds, the gravest first. Also counts the comparisons into `verdict`."""
    job, found = prepared.job, list[Difference]()
    assert job
    sizes = [size for each in prepared.magnitudes for size in each.values()]
    verdict.unstable = sum(int(np.isinf(size).sum()) for size in sizes)
    verdict.overflow = prepared.overflow
    if job.case.graph and execution.outputs:
        verdict.errors = relative_errors(prepared.expected[0], execution.outputs[0])
    expectations = [
        Expectation(job.case, index, expected, magnitudes, job.output_dtypes)
        for index, (expected, magnitudes) in enumerate(
            zip(prepared.expected, prepared.magnitudes, strict=True)
        )
    ]
    for expectation, outputs, inputs in zip(
        expectations, execution.outputs, execution.inputs_after, strict=False
    ):
        difference, used = expectation.compare(outputs, execution.blocked)
        found += _with_later_outputs(difference, expectation, outputs, execution.blocked)
        found += filter(None, [expectation.compare_inputs(inputs)])
        verdict.used = max(verdict.used, used)
        verdict.comparisons += len(execution.blocked) < len(job.output_dtypes)
    for expectation, outputs in zip(expectations, execution.reloaded, strict=False):
        if not found and (difference := expectation.compare(outputs, execution.blocked)[0]):
            difference.reloaded, found = True, [difference]
    return sorted(found, key=lambda each: KINDS.index(each.fault_kind))


def _with_later_outputs(
    difference: Difference | None, expectation: Expectation, outputs: Arrays, done: Collection[str]
) -> Iterator[Difference]:
    """One output's wrong values must not hide what is wrong with the next."""
    while difference:
        yield difference
        if difference.kind != VALUES:
            return
        done = {*done, difference.output}
        difference = expectation.compare(outputs, done)[0]


def _objection(check: Check, prepared: Prepared, execution: Execution) -> tuple[int, str] | None:
    """The first feed that `check` rejects, and why."""
    for runs in (execution.outputs, execution.reloaded):
        for feed, (outputs, expected) in enumerate(zip(runs, prepared.expected, strict=False)):
            judged = {name: a for name, a in outputs.items() if name not in execution.blocked}
            if judged and (text := check(judged, expected)):
                return feed, text
    return None


def _without_names(line: str) -> str:
    names = r"\[ERROR\]\s*(\[Paddle2ONNX\]\s*)?(\[\w+: [^\]]*\]\s*)?"
    return shortened(re.sub(names, "", line).strip())

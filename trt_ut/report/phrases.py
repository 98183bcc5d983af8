"""What the page says of a run, a finding and an op, as plain text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping

from ..backends.registry import backend_class, backend_names
from ..core.features import Aspect, Feature, Value
from ..core.outcomes import Outcome
from ..core.results import Difference, Finding, Option, Reach, Results
from ..execute.executor import NOT_TENSORRT
from ..oracle.compare import describe
from ..workers.logs import shortened
from .display import count

_GIST_LENGTH = 160
# What ONNX Runtime, TensorRT and Paddle put around the cause of an error.
_BOILERPLATE = re.compile(
    r"^\w+: \[ONNXRuntimeError\] : \d+ : \w+ : |Exception during initialization: "
    r"|Non-zero status code returned while running | node\. Name:'[^']*' Status Message(?=:)"
    r"|/\S+:\d+ .* was false\. |/\S+:\d+ [^(]*\([^)]*\) "
    r"|\d+: \[[^\]]*\] Error Code \d+: |Parameter check failed at: \S+ "
    r"| \(at \S+:\d+\)"
)
_MAX_VALUES = 12
_LOOSEST = 0.1  # a tolerance above it would pass results that are plainly wrong
_SETTING_NAMES = {"values": "values fed", "fetched": "outputs"}


def tensorrt_tested(results: Results) -> tuple[bool, str]:
    """It was if a backend that runs it judged a case."""
    on_cpu = {
        name
        for name in set(results.backends).intersection(backend_names())
        if not backend_class(name).needs_gpu
    }
    version = results.versions.get("tensorrt")
    if not version:
        used = f": this run compared native Paddle with {' and '.join(results.backends)}"
        return False, f"TensorRT was not tested{used if results.backends else ''}."
    cases: Counter[Outcome] = Counter()
    for op in results.ops:
        cases.update({} if op.backend in on_cpu else op.engine_outcomes)
    judged = sum(n for outcome, n in cases.items() if outcome.judged)
    blocked = f", {cases[Outcome.BLOCKED]:,} blocked" if cases[Outcome.BLOCKED] else ""
    if not judged:
        return False, f"TensorRT was not tested: no case was judged on it{blocked}."
    where = f" on {results.gpu}" if results.gpu else ""
    return True, f"TensorRT {version} was tested{where}: {count(judged, 'case')} judged{blocked}."


def other_notes(results: Results) -> list[str]:
    """Without the one that `tensorrt_tested` stands for."""
    return [note for note in results.notes if not note.startswith(NOT_TENSORRT.partition("{")[0])]


def given_options(options: Mapping[str, Option]) -> list[tuple[str, str]]:
    """By their names on the command line. A switch that is on has no text."""
    shown = []
    for name, value in options.items():
        if isinstance(value, list | tuple):
            value = {"shard": "/", "size": "-"}.get(name, ", ").join(map(str, value))
        if value is not None and value is not False and value != "":
            text = "" if value is True else str(value)
            shown.append((name.replace("_", "-"), text.removesuffix(".0" * (type(value) is float))))
    return shown


def what_failed(finding: Finding) -> str:
    """Older results word a wrong value without saying which number was expected."""
    difference = finding.difference
    wrong_values = difference and difference.kind == "values" and difference.worst
    return describe(difference) if difference and wrong_values else finding.summary


def gist(finding: Finding) -> str:
    """The failure in a few words."""
    difference, text = finding.difference, " ".join(finding.summary.split())
    if difference and difference.kind == "values" and difference.worst:
        share = f"{difference.wrong:,} of {count(difference.total, 'value')} wrong: "
        worst = difference.worst[0]
        return f"{'' if need(finding) else share}got {worst.actual}, expected {worst.expected}"
    text = _BOILERPLATE.sub("", text.removesuffix(f" (feed {finding.feed})"))
    return shortened(text, _GIST_LENGTH)


def need(finding: Finding) -> str:
    """The clause of its trigger that says what a case needs, if there is one."""
    clause = finding.trigger.statement.partition("; ")[0] if finding.trigger else ""
    return clause if clause.startswith("needs ") else ""


def is_near_miss(difference: Difference) -> bool:
    """Whether a tolerance that someone might set would pass."""
    excess = difference.excess
    return excess is not None and excess * max(difference.rtol, difference.atol) <= _LOOSEST


def reach_rows(reach: Reach) -> list[tuple[str, str, str]]:
    """Each feature's name, the values that were judged, and those that never were."""
    return [
        (
            _feature_name(feature),
            _listed([value for value, n in counts.items() if n]),
            _listed([value for value, n in counts.items() if not n]),
        )
        for feature, counts in sorted(reach.items(), key=lambda x: x[0].aspect is Aspect.SETTING)
        if len(counts) > 1 or feature not in ("program", "fetched")
    ]


def _feature_name(feature: Feature) -> str:
    if feature.aspect in (Aspect.ITSELF, Aspect.SETTING):
        return _SETTING_NAMES.get(feature, feature)
    return f"{feature.name} {feature.aspect.value}{' dims' * (feature.aspect is Aspect.DYNAMIC)}"


def _listed(values: list[Value]) -> str:
    values = sorted(
        values, key=lambda value: (len(value.numbers or ()), value.numbers or (), value)
    )
    more = f" and {len(values) - _MAX_VALUES} more" if len(values) > _MAX_VALUES else ""
    return " · ".join(value or "''" for value in values[:_MAX_VALUES]) + more

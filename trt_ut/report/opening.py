"""What the page of a model begins with: its name, the verdict and the next step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.errors import EXIT_FINDINGS, EXIT_OK
from ..core.outcomes import Outcome
from ..core.results import Finding, OpResult, Results
from .display import count, some
from .listing import Card, Line
from .phrases import tensorrt_tested
from .verdict import verdict


class Step(NamedTuple):
    text: str
    subject: str = ""  # what is at fault
    anchor: str = ""  # of its finding


class Opening(NamedTuple):
    headline: str
    steps: list[Step]


def opening_of(results: Results, new: Sequence[Line]) -> Opening | None:
    """None unless the results are those of one model."""
    if len({op.op for op in results.ops}) != 1 or not all(op.model for op in results.ops):
        return None
    name, (code, sentence) = results.ops[0].op, verdict(results)
    missed = list(dict.fromkeys(part for op in results.ops for part in op.unjudged))
    reach = [Step(_REACH.format(some(missed, 3)))] * bool(missed)
    if cards := [card for line in new for card in line.cards]:
        backends = _listed([card.finding.backend for card in cards])
        more = "at least " * (not results.complete or any(map(_is_cut_short, cards)))
        headline = f"{name} has {more}{count(len(cards), 'fault')} on {backends}"
        return Opening(headline, [*map(_against, cards), *reach])
    if missed and results.complete and not (results.errors or code == EXIT_FINDINGS):
        return Opening(f"{name} showed no new fault, but not all of it was judged", reach)
    if any(op.workaround for op in results.ops):
        return Opening(f"{name} is wrong in fp16, through no converter's fault", [Step(_IN_FLOAT)])
    if code != EXIT_OK:
        return Opening(f"{name}: {sentence}", [Step(_NO_VERDICT)])
    if results.findings:
        return Opening(f"{name} has no new fault", [Step(_OLD_FAULTS)])
    passed, rest = (_runs(results.ops, passed=each) for each in (True, False))
    headline = f"{name} passed {passed}" if passed else f"{name} showed no fault"
    headline += f"; not all was judged {rest}" * bool(rest)
    return Opening(headline, [*map(Step, _after_a_pass(results, judged=not rest))])


_REACH = "With --input or --shape, give inputs that reach {}."
_NO_VERDICT = "This is no pass. Mend what kept the model from being judged, and run it again."
_IN_FLOAT = "Keep some ops in fp32, with the workaround below."
_REWRITE = "write this part of the model with other ops, or report the bug with its script."
_OLD_FAULTS = "It still has the faults that are listed below. See to those before you deploy it."


def _listed(names: Sequence[str]) -> str:
    return " and ".join(dict.fromkeys(names))


def _runs(ops: Sequence[OpResult], *, passed: bool) -> str:
    """Those in which every case passed, or the others, as in "in fp32 and fp16 on pir-trt"."""
    parts = []
    for op in ops:
        cells = (key for key, n in op.cells.items() if (set(n) == {Outcome.PASS}) == passed)
        if precisions := _listed([key.partition("/")[0] for key in cells]):
            parts.append(f"in {precisions} on {op.backend}")
    return ", and ".join(parts)


def _after_a_pass(results: Results, *, judged: bool) -> Iterator[str]:
    advice = {
        "Read below what was not judged.": not judged,
        "Check it on the GPU that you deploy on, since this run built no TensorRT engine.": (
            not tensorrt_tested(results)[0]
        ),
        "If you deploy in fp16, check that too, with --precision fp16.": not any(
            key.startswith("fp16") for op in results.ops for key in op.cells
        ),
    }
    steps = [text for text, applies in advice.items() if applies]
    yield from steps or ["Nothing needs to change for inputs like those that are listed below."]


def _is_cut_short(card: Card) -> bool:
    return bool(card.finding.culprit and card.finding.culprit.span)


def _against(card: Card) -> Step:
    return Step(_remedy(card.finding), _subject(card.finding), card.anchor)


def _subject(finding: Finding) -> str:
    if not (culprit := finding.culprit):
        return finding.op
    if culprit.span:
        return f"Between {culprit.span[0].op} and {culprit.span[-1].op}"
    if culprit.passes:
        return " with ".join(culprit.passes)
    places = [place.op for place in (*culprit.places, *culprit.alike)]
    return some(culprit.ops, 3) + f" at {some(places, 3)}" * bool(places)


def _remedy(finding: Finding) -> str:
    culprit = finding.culprit
    if culprit and culprit.span:
        return "the search was cut short. Run again with more --shrink-runs or time."
    if culprit and culprit.workaround:
        return "apply its workaround, with which the whole model passed."
    if culprit and culprit.no_workaround:
        return f"{culprit.no_workaround.partition(': ')[0]}, so {_REWRITE}"
    return _REWRITE

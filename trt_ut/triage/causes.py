"""Joins the findings that have one cause: across ops, and across the ways in which one op fails.

A finding's *suspects* are the attributes, inputs and dtypes that it needs. One that needs only
certain shapes has none. Ops are *siblings* if most of their attributes and inputs have the same
names, as such ops tend to share a converter.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ..core.features import Aspect, Feature, Value
from ..core.outcomes import Outcome, Signature
from ..core.results import Finding
from ..core.trigger import Conditions

_MANY = 20  # failures
_SIBLINGS = 0.6  # of the names of two ops, the share that both must have


class _Clues(NamedTuple):
    op: str
    backend: str
    signature: Signature  # a signal's name alone says nothing, and is left out
    suspects: Conditions
    cures: set[tuple[Feature, Value]]  # the values of attributes with which it passes
    names: set[Feature]  # of the attributes and inputs
    tested: bool  # on so many cases that its trigger told it from the op's other bugs
    shrunk: bool  # to the end; otherwise its suspects may just not have been found


def joined(findings: Sequence[Finding]) -> list[Finding]:
    """Each cause once, with its further findings as `others`. Their order plays no part."""
    ordered = sorted(findings, key=lambda each: (each.known, each.op, -each.count, each.id))
    clues = {index: _clues(each) for index, each in enumerate(ordered) if _may_join(each)}
    leader = list(range(len(ordered)))
    for a, b in itertools.combinations(clues, 2):
        if leader[a] != leader[b] and _one_cause(clues[a], clues[b]):
            low, high = sorted((leader[a], leader[b]))
            leader = [low if each == high else each for each in leader]
    causes = {i: replace(each, others=[]) for i, each in enumerate(ordered) if leader[i] == i}
    for index, finding in enumerate(ordered):
        if index not in causes:
            causes[leader[index]].others.append(finding)
    return list(causes.values())


def _may_join(finding: Finding) -> bool:
    """A replay's finding has no fitted trigger to go by. A model's each name their own ops."""
    fitted = finding.trigger is not None and finding.trigger.requires is not None
    of_a_model = finding.culprit and finding.culprit.model
    return fitted and not (finding.known or finding.flaky or of_a_model)


def _clues(finding: Finding) -> _Clues:
    needs = (finding.trigger and finding.trigger.needs) or {}
    suspects = {k: v for k, v in needs.items() if k.aspect in (Aspect.ITSELF, Aspect.DTYPE)}
    cures = (finding.trigger and finding.trigger.passes_with) or {}
    bare_signal = finding.outcome is Outcome.CRASH and ":" not in finding.error
    signature = finding.signature._replace(error="") if bare_signal else finding.signature
    return _Clues(
        finding.op,
        finding.backend,
        # One wrong formula gives numbers in one case and NaN in another.
        signature._replace(kind=finding.difference.kind) if finding.difference else signature,
        {} if any(each.of_shape for each in needs) else suspects,
        {(k, v) for k in cures if k.aspect is Aspect.ITSELF for v in cures[k]},
        {each for each in finding.features if each.aspect is Aspect.ITSELF},
        finding.count >= _MANY,
        bool(finding.shrinking and finding.shrinking.finished),
    )


def _one_cause(a: _Clues, b: _Clues) -> bool:
    siblings = len(a.names & b.names) > _SIBLINGS * len(a.names | b.names)
    if a.backend != b.backend or not (siblings or a.op == b.op):
        return False
    shared = a.suspects.keys() & b.suspects.keys()
    # Any dtype that a converter forgets fails alike, but two values of an attribute are two paths.
    if any(
        k.aspect is Aspect.ITSELF and not _resemble(a.suspects[k], b.suspects[k]) for k in shared
    ):
        return False
    same_suspects = a.suspects.keys() == b.suspects.keys() and (
        bool(a.suspects) or (a.shrunk and b.shrunk)
    )
    if a.signature != b.signature:
        return (
            a.op == b.op and same_suspects and _of_shapes(a.signature) and _of_shapes(b.signature)
        )
    if a.op == b.op and a.tested and b.tested:
        return bool(a.signature.error) and same_suspects
    if a.op == b.op:
        return bool(
            same_suspects
            or shared
            or a.signature.error
            or (a.signature.kind == "shape" and a.cures & b.cures)
        )
    return bool(same_suspects or (a.signature.error and (shared or a.signature.kind)))


def _resemble(some: Sequence[Value], others: Sequence[Value]) -> bool:
    return any(one.resembles(other) for one in some for other in others)


def _of_shapes(signature: Signature) -> bool:
    """One wrong shape in a network may fail its build, its run or its output, or corrupt memory."""
    errors = signature.outcome in (Outcome.BUILD_ERROR, Outcome.RUN_ERROR)
    return errors or (
        not signature.error and (signature.kind == "shape" or signature.outcome is Outcome.CRASH)
    )

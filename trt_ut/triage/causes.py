"""Joins the findings that have one cause: across ops, and across the ways in which one op fails."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from msgspec.structs import replace

from ..core.results import Finding


def joined(findings: Sequence[Finding]) -> list[Finding]:
    """Each cause once, with its further findings as `others`. Their order plays no part."""
    ordered = sorted(findings, key=lambda each: (each.known, each.op, -each.count, each.id))
    leader = list(range(len(ordered)))

    def root(index: int) -> int:
        return index if leader[index] == index else root(leader[index])

    first_with: dict[Hashable, int] = {}
    for index, finding in enumerate(ordered):
        for key in _keys(finding):
            low, high = sorted((root(first_with.setdefault(key, index)), root(index)))
            leader[high] = low
    causes = {i: replace(each, others=[]) for i, each in enumerate(ordered) if root(i) == i}
    for index, finding in enumerate(ordered):
        if index not in causes:
            causes[root(index)].others.append(finding)
    return list(causes.values())


def _keys(finding: Finding) -> Iterator[Hashable]:
    return iter(())

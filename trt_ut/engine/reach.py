"""What the judged cases of a scan had, and what its target can draw that none of them had."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from ..core.features import ABSENT, Aspect, Features
from ..core.results import Reach

_FEW = 12  # a feature with more values is taken for a range, of which no scan reaches all


def reach(judged: Sequence[Features], drawn: Sequence[Features]) -> Reach:
    """Of a range, an unreached value is listed only if it resembles none that is listed."""
    found: Reach = {}
    for feature in dict.fromkeys(key for features in (*judged, *drawn) for key in features):
        if feature.derived or feature.open_ended:
            continue
        optional = feature.aspect is Aspect.ITSELF
        had, possible = (
            Counter(each.get(feature, ABSENT) for each in cases if optional or feature in each)
            for cases in (judged, drawn)
        )
        found[feature] = counts = dict(had)
        for value, _ in possible.most_common():
            if len(possible) <= _FEW or not any(map(value.resembles, counts)):
                counts.setdefault(value, 0)
    return found

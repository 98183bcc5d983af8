"""What the judged cases of a scan had, and what its target can draw that none of them had."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..core.features import ABSENT, Aspect, Feature, Features, Value
from ..core.results import Reach

_FEW = 12  # a feature with more values is taken for a range, of which no scan reaches all


class Tally:
    """How many cases had each value of each feature."""

    def __init__(self, cases: Iterable[Features] = ()) -> None:
        self.values: defaultdict[Feature, Counter[Value]] = defaultdict(Counter)
        self._cases = 0
        for features in cases:
            self.add(features)

    def add(self, features: Features) -> None:
        self._cases += 1
        for feature, value in features.items():
            if not (feature.derived or feature.open_ended):
                self.values[feature][value] += 1

    def of(self, feature: Feature) -> Counter[Value]:
        """With the cases that lack it, if it is an attribute or an input."""
        counts = self.values.get(feature, Counter())
        lacking = (self._cases - counts.total()) * (feature.aspect is Aspect.ITSELF)
        return counts + Counter({ABSENT: lacking})


def reach(judged: Tally, drawn: Tally) -> Reach:
    """Of a range, an unreached value is listed only if it resembles none that is listed."""
    found: Reach = {}
    for feature in judged.values | drawn.values:
        found[feature] = counts = dict(judged.of(feature))
        for value, _ in (possible := drawn.of(feature)).most_common():
            if len(possible) <= _FEW or not any(map(value.resembles, counts)):
                counts.setdefault(value, 0)
    return found

"""A call of Paddle's public API on symbolic tensors, which is not yet made."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .dims import Dim, Sizes, resolve


@dataclass(frozen=True)
class TensorName:
    """Stands for one of the program's tensors among a call's arguments."""

    name: str


@dataclass(frozen=True)
class Call:
    """It waits for the dtypes and for the dims that vary, since its ops depend on them."""

    op: str  # the subject
    function: Callable[..., Any]
    arguments: Sequence[Any]
    keywords: Mapping[str, Any]
    place: str  # the file and line that asked for it
    fetch: int = 0  # 0 for every result, else which one

    @property
    def values(self) -> list[Any]:
        return [*self.arguments, *self.keywords.values()]

    def make(self, tensors: Mapping[str, Any], sizes: Sizes) -> Any:
        def actual(leaf: Any) -> Any:
            if isinstance(leaf, TensorName):
                return tensors[leaf.name]
            return resolve(leaf, sizes) if isinstance(leaf, Dim) else leaf

        keywords = {key: map_leaves(actual, value) for key, value in self.keywords.items()}
        return self.function(*map_leaves(actual, self.arguments), **keywords)


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    """Within lists and tuples, which stay what they are."""
    if not isinstance(value, list | tuple):
        return function(value)
    items = [map_leaves(function, item) for item in value]
    return items if isinstance(value, list) else tuple(items)

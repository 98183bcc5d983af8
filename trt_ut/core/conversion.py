"""What the converters did with one case."""

from __future__ import annotations

from dataclasses import dataclass, field

from msgspec import Struct

from ..network.data import CodeLine, Layer, Network


class MarkerRule(Struct, frozen=True):
    """Where the source of Paddle's marker pass decides whether an op goes to TensorRT."""

    op: str
    file: str
    line: int
    pattern: str  # the class with the conditions; empty if it takes the op always


@dataclass
class Conversion:
    #: By the converters' file, the lines and branches that ran.
    reached: dict[str, frozenset[str]] = field(default_factory=dict)
    #: The converter of the op under test, at its first line.
    converter: CodeLine | None = None
    marker: MarkerRule | None = None
    #: The calls that raised, from the converter down to its innermost helper.
    raised: tuple[CodeLine, ...] = ()
    #: Only of a case that was screened.
    network: Network | None = None
    digest: str = ""
    traits: frozenset[str] = frozenset()
    #: The layer that TensorRT refuses, or that cannot run on a feed.
    failing_layer: Layer | None = None

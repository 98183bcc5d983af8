"""A case: one concrete program, how to build its engine, and the feeds to run it on."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .program import Array, OpConfig

PRECISIONS = ("fp32", "fp16", "int8")
Arrays = Mapping[str, Array]


@dataclass(frozen=True)
class ShapeRange:
    """One input's entry in a profile. A host shape tensor also has a range of values."""

    min: tuple[int, ...]
    opt: tuple[int, ...]
    max: tuple[int, ...]
    min_value: tuple[int, ...] | None = None
    opt_value: tuple[int, ...] | None = None
    max_value: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Tolerance:
    """An override of the tolerance table. `flat` drops the allowance for the op's arithmetic."""

    rtol: float
    atol: float
    reason: str
    flat: bool = False

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("a tolerance override needs a reason")
        if not (0 <= self.rtol < np.inf and 0 <= self.atol < np.inf):
            raise ValueError("rtol and atol must be finite and not negative")


@dataclass(frozen=True)
class Operand:
    """An input of the op under test, as `must_convert` and known-bug predicates see it."""

    _case: Case = field(repr=False)
    name: str
    dtype: str
    shape: tuple[int, ...]  # -1 where the size varies
    weight: bool

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def arrays(self) -> list[Array]:
        """The tensor in each feed."""
        case = self._case
        return [(case.weights if self.weight else feed)[self.name] for feed in case.feeds]

    @property
    def values(self) -> Array:
        """Every element of every feed, flat."""
        return np.concatenate([array.ravel() for array in self.arrays])


@dataclass(frozen=True, eq=False)
class Case:
    """What a case file holds; docs/formats.md describes each field."""

    ops: Sequence[OpConfig]
    outputs: Sequence[str]
    feeds: Sequence[Arrays]
    weights: Arrays = field(default_factory=dict)
    precision: str = "fp32"
    profile: Mapping[str, ShapeRange] | None = None
    subject: int = 0
    max_batch_size: int | None = None
    device_inputs: Sequence[str] = ()
    output_dtypes: Mapping[str, str] = field(default_factory=dict)
    tolerance: Tolerance | None = None
    lod: Mapping[str, list[list[int]]] = field(default_factory=dict)
    expected_nodes: tuple[int, int] | None = None
    declared_shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    value_mix: str | None = None
    note: str = ""
    warnings: Sequence[str] = ()  # about the file that it was read from

    @property
    def op(self) -> OpConfig:
        """The op under test."""
        return self.ops[self.subject]

    @property
    def attrs(self) -> dict[str, Any]:
        return self.op.attrs

    @property
    def dynamic(self) -> bool:
        """Whether the case has a profile, even one whose min equals its max."""
        return self.profile is not None

    @property
    def mode(self) -> str:
        return "dynamic" if self.dynamic else "static"

    @property
    def subject_outputs(self) -> list[str]:
        """The fetched tensors that the op under test has a part in."""
        reached = set(self.op.output_names)
        for op in self.ops[self.subject + 1 :]:
            outputs = set(op.output_names)
            reached = (
                reached | outputs if reached.intersection(op.input_names) else reached - outputs
            )
        return [name for name in self.outputs if name in reached]

    def has(self, slot: str) -> bool:
        """Whether the op under test is given this input."""
        return bool(self.op.inputs.get(slot))

    def input(self, slot: str, position: int = 0) -> Operand:
        """The feed or weight behind an input slot, looking through ops that come before."""
        name = self.op.inputs[slot][position]
        for op in reversed(self.ops[: self.subject]):
            if name in op.output_names and op.input_names:
                name = (op.inputs.get("X") or op.input_names)[0]
        if name in self.weights:
            array = self.weights[name]
            return Operand(self, name, array.dtype.name, array.shape, weight=True)
        dtype = self.feeds[0][name].dtype.name
        return Operand(self, name, dtype, self.input_shapes[name], weight=False)

    @cached_property
    def batch_limit(self) -> int:
        """The largest batch that a static engine must take."""
        return self.max_batch_size or max(
            (array.shape[0] for feed in self.feeds for array in feed.values() if array.ndim),
            default=1,
        )

    @cached_property
    def ranges(self) -> Mapping[str, ShapeRange]:
        """The profile; for a static case, the bounding box of its feeds."""
        if self.profile is not None:
            return self.profile
        shapes = {name: [feed[name].shape for feed in self.feeds] for name in self.feeds[0]}
        return {name: ShapeRange(min(seen), seen[0], max(seen)) for name, seen in shapes.items()}

    @cached_property
    def input_shapes(self) -> dict[str, tuple[int, ...]]:
        """Each input's shape in the program, with -1 where it varies, unless it is declared."""
        return {
            name: tuple(a if a == b else -1 for a, b in zip(span.min, span.max, strict=True))
            for name, span in self.ranges.items()
        } | dict(self.declared_shapes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the program, its settings, its weights and its first feed."""
        settings = (self.precision, self.profile, self.device_inputs, self.max_batch_size)
        digest = hashlib.sha256(
            repr((list(self.ops), list(self.outputs), settings, len(self.feeds))).encode()
        )
        for name, array in (*self.weights.items(), *self.feeds[0].items()):
            digest.update(repr((name, array.dtype.name, array.shape)).encode() + array.tobytes())
        return digest.hexdigest()

"""A case: one concrete program, how to build its engine, and the feeds to run it on."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .program import Array, OpConfig
from .wiring import GIVEN, Tensor, Trace, Wiring

PRECISIONS = ("fp32", "fp16", "int8")
#: The ways to use a predictor other than "plain", each with what a backend needs for it.
USAGES = {
    "split-before": "programs of several engines",
    "split-after": "programs of several engines",
    "clones": "clones of a predictor",
    "calibrated": "int8 by calibration",
    "unfolded": "constant folding to turn off",
}
QUANTIZERS = ("quantize_linear", "dequantize_linear")
Arrays = Mapping[str, Array]
_INTEGER_CODES = (2, 3)


@dataclass(frozen=True)
class ShapeRange:
    """One input's entry in a profile. A host shape tensor also has a range of values."""

    min: tuple[int, ...]
    opt: tuple[int, ...]
    max: tuple[int, ...]
    min_value: tuple[int, ...] | None = None
    opt_value: tuple[int, ...] | None = None
    max_value: tuple[int, ...] | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        """With -1 where the size varies."""
        return tuple(a if a == b else -1 for a, b in zip(self.min, self.max, strict=True))


def bounding_box(arrays: Sequence[Array]) -> ShapeRange:
    sizes = list(zip(*(array.shape for array in arrays), strict=False))
    return ShapeRange(tuple(map(min, sizes)), arrays[0].shape, tuple(map(max, sizes)))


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
class Trial:
    """A workaround under test. No file holds one, since a backend runs its lines."""

    lines: str  # of Python, which change the route's configuration
    splits: bool  # whether some ops then run outside the engines


@dataclass(frozen=True)
class Operand:
    """An input of the op under test, as `must_convert` and a known bug's `when` see it."""

    _case: Case = field(repr=False)
    name: str
    dtype: str
    shape: tuple[int, ...]  # -1 where the size varies
    weight: bool
    _computed: Sequence[Array] = field(default=(), repr=False, compare=False)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def computed(self) -> bool:
        """Whether another op makes it."""
        return bool(self._computed)

    def in_feed(self, index: int) -> Array:
        if self._computed:
            return self._computed[index]
        return (self._case.weights if self.weight else self._case.feeds[index])[self.name]

    @property
    def arrays(self) -> list[Array]:
        """The tensor in each feed."""
        return list(self._computed or map(self.in_feed, range(len(self._case.feeds))))

    @property
    def first(self) -> Array:
        return self.in_feed(0)

    @property
    def span(self) -> ShapeRange:
        """Its entry in the profile, or what that would be."""
        if self.weight or self._computed:
            return bounding_box(self._computed or [self.first])
        return self._case.ranges[self.name]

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
    #: Whether every op is under test, and not the subject alone.
    graph: bool = False
    #: The pass that must rewrite the program for the case to pass.
    pattern: str = ""
    #: If given, the only ones of a backend's rewriting passes that run.
    passes: Sequence[str] | None = None
    #: "plain", or one of `USAGES`.
    usage: str = "plain"
    #: With one, the results must be right even where a tensor can overflow half.
    trial: Trial | None = None
    #: The computed tensors, once the reference has run a case that `needs_trace`.
    trace: Trace = field(default_factory=dict, init=False, repr=False)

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
    def is_pir(self) -> bool:
        return self.ops[0].signature is not None

    @property
    def subject_outputs(self) -> list[str]:
        """The fetched tensors that the op under test has a part in."""
        if self.graph:
            return list(self.outputs)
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
        """The tensor that reaches an input slot of the op under test."""
        return self.operand(self.wiring.reads[self.subject][self.op.inputs[slot][position]])

    def operand(self, tensor: Tensor) -> Operand:
        """It looks through quantize ops and, for want of a trace, through any other."""
        while tensor.writer != GIVEN:
            op, traced = self.ops[tensor.writer], self.trace.get(tensor)
            if traced and op.type not in QUANTIZERS:
                shape = traced.shape if traced.fits else traced.arrays[0].shape
                dtype = traced.arrays[0].dtype.name
                return Operand(self, tensor.name, dtype, shape, False, traced.arrays)
            if not op.input_names:
                return Operand(self, tensor.name, "float32", (), False, [np.zeros((), "float32")])
            tensor = self.wiring.reads[tensor.writer][(op.inputs.get("X") or op.input_names)[0]]
        name = tensor.name
        if name in self.weights:
            array = self.weights[name]
            return Operand(self, name, array.dtype.name, array.shape, weight=True)
        dtype = self.feeds[0][name].dtype.name
        return Operand(self, name, dtype, self.input_shapes[name], weight=False)

    @cached_property
    def wiring(self) -> Wiring:
        return Wiring(self.ops, self.outputs)

    @cached_property
    def is_chain(self) -> bool:
        """Whether several ops compute, not counting quantize ops and casts of integers."""
        if self.precision == "int8" or any(op.type in QUANTIZERS for op in self.ops):
            return False
        return len(self.ops) > 1 and (
            self.graph
            or any(
                op.type != "cast" or op.attrs.get("in_dtype") not in _INTEGER_CODES
                for op in (*self.ops[: self.subject], *self.ops[self.subject + 1 :])
            )
        )

    @cached_property
    def constant_ops(self) -> set[int]:
        """Those whose results depend on no input."""
        found: set[int] = set()
        for index, reads in enumerate(self.wiring.reads):
            if all(self._is_constant(tensor, found) for tensor in reads.values()):
                found.add(index)
        return found

    def _is_constant(self, tensor: Tensor, ops: set[int]) -> bool:
        return tensor.name in self.weights if tensor.writer == GIVEN else tensor.writer in ops

    @property
    def has_constant_result(self) -> bool:
        """Whether an output, or a result of the one op under test, depends on no input."""
        results = [*self.wiring.fetched, *([] if self.graph else self.wiring.writes[self.subject])]
        return any(self._is_constant(tensor, self.constant_ops) for tensor in results)

    @property
    def has_siblings(self) -> bool:
        """Whether its target's other cases have the same ops, so that their features compare."""
        return not self.graph or bool(self.pattern)

    @property
    def needs_trace(self) -> bool:
        """Whether an op under test reads what only the reference can tell."""
        reads = self.wiring.reads if self.graph else [self.wiring.reads[self.subject]]
        writers = {tensor.writer for each in reads for tensor in each.values()} - {GIVEN}
        return any(self.ops[index].type not in QUANTIZERS for index in writers)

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
        shapes = {name: span.shape for name, span in self.ranges.items()}
        return shapes | dict(self.declared_shapes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the program, its settings, its weights and its first feed."""
        settings = (self.precision, self.profile, self.device_inputs, self.max_batch_size)
        rare: list[object] = [] if self.passes is None else [list(self.passes)]
        rare += [self.usage] * (self.usage != "plain")
        digest = hashlib.sha256(
            repr((list(self.ops), list(self.outputs), settings, len(self.feeds), *rare)).encode()
        )
        for name, array in (*self.weights.items(), *self.feeds[0].items()):
            digest.update(repr((name, array.dtype.name, array.shape)).encode() + array.tobytes())
        return digest.hexdigest()

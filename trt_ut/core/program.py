"""The symbolic program that an op module describes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .call import Call
from .dims import Size, Sizes, resolve

Array = NDArray[Any]
DTYPES = ("float32", "float16", "float64", "int32", "int64", "int8", "uint8", "int16", "bool")
PIR_PREFIX = "pd_op."
TensorType = tuple[str, Sequence[int]]  # a dtype, and a shape with -1 where the size varies
TensorTypes = Mapping[str, TensorType]


@dataclass(frozen=True)
class Feed:
    """What a value recipe knows when it makes one tensor of one feed."""

    rng: np.random.Generator
    shape: tuple[int, ...]
    dtype: str
    kind: str
    half: bool
    sizes: Sizes
    #: In a graph: values that another op computed. A recipe admits them by returning them.
    given: Array | None = None

    def size(self, value: Any) -> Any:
        """A dim, or a nested list with dims, as integers for this feed."""
        return resolve(value, self.sizes)


class Recipe(Protocol):
    """Makes a tensor's values for a feed. Any function of a `Feed` will do."""

    def __call__(self, feed: Feed, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class TensorConfig:
    """An input or a weight. `keep_dtype` keeps float32 when the rest of the program is half.

    `lod` holds an input's level-of-detail offsets, which are the same in every feed.
    """

    shape: tuple[Size, ...]
    dtype: str = "float32"
    values: Recipe | None = None
    weight: bool = False
    keep_dtype: bool = False
    lod: Sequence[int] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "shape", tuple(self.shape))
        if self.dtype not in DTYPES:
            raise ValueError(f"dtype {self.dtype!r} is not one of {', '.join(DTYPES)}")

    @property
    def rank(self) -> int:
        return len(self.shape)


@dataclass(frozen=True)
class Result:
    """A result of a PIR op, with the dtype and the declared shape of each tensor in it."""

    slot: str
    tensors: list[tuple[str, list[int]]]
    is_list: bool = False


@dataclass(frozen=True)
class Signature:
    """What a PIR program states of an op besides its values; docs/formats.md has the kinds."""

    version: int
    operands: list[tuple[str, str]]  # each slot in order, with its kind
    results: list[Result]
    attributes: dict[str, str]  # the kind of each


@dataclass(frozen=True)
class Place:
    """Where an op stands in a saved model, as Paddle prints that."""

    index: int  # among the ops of its block, from 0, with the parameters and inputs
    output: str = ""  # the name of its first result, which in PIR is a number, as in "%12"
    scope: str = ""  # of the layer that made it, as in "/ResNet/Conv2D/"
    block: str = ""  # unless it is the outermost, as in "the body of op 7"

    @property
    def op(self) -> str:
        return f"op {self.index}" + f" in {self.block}" * bool(self.block)

    def __str__(self) -> str:
        more = [f"scope {self.scope}"] * bool(self.scope)
        more += [f"output {self.output}"] * bool(self.output)
        return ", ".join([self.op, *more])


@dataclass(frozen=True)
class OpConfig:
    """One Paddle op: tensor names by slot, and attributes."""

    type: str
    inputs: dict[str, list[str]]
    outputs: dict[str, list[str]]
    attrs: dict[str, Any] = field(default_factory=dict)
    #: Of a PIR op.
    signature: Signature | None = field(default=None, repr=False)
    #: Of an op of a saved model. No case file holds it.
    place: Place | None = field(default=None, repr=False, compare=False)

    @property
    def plain_type(self) -> str:
        """Without PIR's dialect, and its mark of an op that works in place."""
        return self.type.removeprefix(PIR_PREFIX).removesuffix("_")

    @property
    def input_names(self) -> list[str]:
        return [name for names in self.inputs.values() for name in names]

    @property
    def output_names(self) -> list[str]:
        return [name for names in self.outputs.values() for name in names]

    def renamed(self, names: Mapping[str, str]) -> OpConfig:
        """With these tensors under their new names."""

        def slots(given: dict[str, list[str]]) -> dict[str, list[str]]:
            return {slot: [names.get(name, name) for name in each] for slot, each in given.items()}

        return replace(self, inputs=slots(self.inputs), outputs=slots(self.outputs))


Outputs = Sequence[str] | Mapping[str, int]


@dataclass(frozen=True)
class ProgramConfig:
    """Ops in order, the tensors that they read, and the outputs that may be fetched.

    `subject` is the index of the op under test. A `call` stands for the ops and the outputs.
    """

    ops: Sequence[OpConfig]
    tensors: Mapping[str, TensorConfig]
    outputs: Sequence[str]
    subject: int = 0
    call: Call | None = None

    def then(
        self, op: str, slot: str = "X", /, outputs: Outputs = ("Out",), **arguments: Any
    ) -> ProgramConfig:
        """Feed this program's first output to a further op, whose outputs take its place."""
        if self.call:
            raise TypeError("for several PIR ops, give self.call a function that makes each call")
        longer = append_op(self, op, outputs, arguments)
        longer.ops[-1].inputs[slot] = [self.outputs[0]]
        return replace(longer, outputs=[*longer.outputs, *self.outputs[1:]])


#: Gives a program's ops for these types of its tensors and sizes of its dims, if it has any then.
Spell = Callable[[ProgramConfig, TensorTypes, Sizes], ProgramConfig | None]


def fresh_name(stem: str, taken: Collection[str]) -> str:
    numbered = (f"{stem}{number}" for number in range(1, len(taken) + 1))
    return next(name for name in (stem, *numbered) if name not in taken)


def append_op(
    program: ProgramConfig, op: str, outputs: Outputs, arguments: Mapping[str, Any]
) -> ProgramConfig:
    """Add an op. Tensors and lists of them are inputs; the rest, but for None, are attributes."""
    tensors = dict(program.tensors)
    taken = {*tensors, *(name for earlier in program.ops for name in earlier.output_names)}

    def fresh(slot: str, position: int, count: int) -> str:
        name = slot.lower() + (str(position) if count > 1 else "")
        while name in taken:
            name += "_"
        taken.add(name)
        return name

    def name_of(tensor: TensorConfig, slot: str, position: int, count: int) -> str:
        name = next((name for name, known in tensors.items() if known is tensor), None)
        name = name or fresh(slot, position, count)
        tensors[name] = tensor
        return name

    inputs, attrs = {}, {}
    for key, value in arguments.items():
        group = value if isinstance(value, list | tuple) else [value]
        if group and all(isinstance(item, TensorConfig) for item in group):
            inputs[key] = [name_of(item, key, i, len(group)) for i, item in enumerate(group)]
        elif value is not None:
            attrs[key] = value
    counts = outputs if isinstance(outputs, Mapping) else dict.fromkeys(outputs, 1)
    results = {slot: [fresh(slot, i, n) for i in range(n)] for slot, n in counts.items()}
    added = OpConfig(op, inputs, results, attrs)
    return ProgramConfig([*program.ops, added], tensors, added.output_names, program.subject)

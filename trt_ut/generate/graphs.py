"""Random graphs. Each step fits one of the op modules' programs around the tensors so far."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..authoring.values import MIXES
from ..core.case import Case, bounding_box
from ..core.pir import as_legacy
from ..core.program import Array, OpConfig, Spell
from ..core.wiring import GIVEN, Tensor, Trace, Wiring
from .feeds import stable_seed
from .joining import FEEDS, Fit, Template, Value, is_ordered
from .templates import Templates

_TRIES = 5  # of an op's templates, for one tensor
_STRIDE = 4  # about how far one pool moves through a producer's consumers
_MAX_ELEMENTS = 4096
_LARGEST = {"fp32": 1e4, "fp16": 60}  # that a recipe makes, and so that an op is known to take


@dataclass
class Composer:
    """Draws the graphs of one pool."""

    templates: Templates
    spell: Spell
    trace: Callable[[Case], Trace | None]
    is_known_bug: Callable[[Case], bool]  # of one step
    seed: int
    pool: int
    _places: dict[str, int] = field(default_factory=dict)

    def consumers(self, producer: str) -> Iterator[str]:
        """A producer meets the ops in an order of its own, and each pool goes on from the last.

        So pairs that no graph has tried come first, although no pool waits for another.
        """
        order = list(self.templates.ops)
        random.Random(stable_seed(self.seed, producer)).shuffle(order)
        for _ in order:
            place = self._places[producer] = self._places.get(producer, self.pool * _STRIDE) + 1
            yield order[place % len(order)]

    def graph(self, number: int, sizes: range, precisions: Sequence[str], kept: str) -> Case | None:
        """`kept` is an op that it must have, if any."""
        for attempt in range(20):
            rng = random.Random(stable_seed(self.seed, self.pool, number, attempt))
            precision = rng.choice([p for p in ("fp32", "fp32", "fp32", "fp16") if p in precisions])
            case = _Graph(self, rng, precision, rng.choice(sizes)).grown(kept)
            if case and len(case.ops) in sizes and kept in ("", *(op.type for op in case.ops)):
                return case
        return None


class _Graph:
    def __init__(self, composer: Composer, rng: random.Random, precision: str, size: int) -> None:
        self._composer, self._templates, self._rng = composer, composer.templates, rng
        self._precision, self._size = precision, size
        self._mix = rng.choice(("positive", "signed", "signed", "hostile"))
        self._ops: list[OpConfig] = []
        self._given: list[Value] = []
        self._computed: list[Value] = []
        self._usable: list[Value] = []
        self._fits: list[Fit] = []

    def grown(self, kept: str) -> Case | None:
        rng = self._rng
        late = kept and rng.random() < 0.6
        self._start(kept if kept and not late else rng.choice(self._templates.ops))
        moves = [self._extend] * 10 + [self._branch] * 2 + [self._merge] * 4 + [self._repeat] * 2
        moves += [self._fold, self._compute_shape, self._compute_shape]
        for _ in range(3 * self._size):
            if len(self._ops) >= self._size or not self._usable:
                break
            if late and any(self._consume(value, kept) for value in self._loose_ends()):
                late = False
            else:
                rng.choice(moves)()
        return self._case()

    def _loose_ends(self) -> list[Value]:
        computed = [value for value in self._usable if value.maker]
        return [value for value in computed if not value.readers][::-1] or computed[-1:]

    def _start(self, op: str, *, constant: bool = False) -> bool:
        templates = self._templates.of(op)
        for template in self._rng.sample(templates, min(_TRIES, len(templates))):
            if constant:
                tensors = {k: replace(t, weight=True) for k, t in template.program.tensors.items()}
                template = Template(op, replace(template.program, tensors=tensors))
            if self._apply(self._fit(template)):
                return True
        return False

    def _extend(self, value: Value | None = None, *, as_sizes: bool = False) -> bool:
        for each in [value] if value else self._loose_ends()[:2]:
            for op in self._composer.consumers(each.maker):
                if self._consume(each, op, as_sizes=as_sizes):
                    return True
        return False

    def _branch(self) -> bool:
        return self._extend(self._rng.choice([v for v in self._usable if not v.weight] or [None]))

    def _merge(self) -> bool:
        """An op that reads two computed tensors."""
        ends, computed = self._loose_ends(), [value for value in self._usable if value.maker]
        others = [v for v in computed if v is not ends[0] and v.form[1] == ends[0].form[1]]
        if not others:
            return False
        other = self._rng.choice([value for value in others if value in ends] or others)
        for op in self._composer.consumers(other.maker):
            for template, name in self._templates.taking(op, ends[0].form):
                fit, rest = self._fit(template), [each for each in template.open if each != name]
                if rest and fit.hand(name, ends[0]) and any(fit.hand(n, other) for n in rest):
                    if self._apply(fit):
                        return True
                    break
        return False

    def _repeat(self) -> bool:
        """An earlier step again, with its own weights, on a later tensor or on the same one."""
        earlier = self._rng.choice(self._fits)
        weights = {name: value for name, value in earlier.handed.items() if value.weight}
        inputs = [name for name in earlier.template.open if name not in weights]
        for name in inputs[:1]:
            for value in (*self._loose_ends(), earlier.handed[name]):
                fit = self._fit(earlier.template)
                if value in self._usable and fit.hand(name, value):
                    for each in filter(weights.__contains__, earlier.template.open):
                        fit.hand(each, weights[each])
                    if self._apply(fit):
                        return True
        return False

    def _fold(self) -> bool:
        """An op of weights alone, whose result joins the graph."""
        room = self._size - len(self._ops) > 1
        return room and self._start(self._rng.choice(self._templates.ops), constant=True)

    def _compute_shape(self) -> bool:
        """A tensor's shape, or a slice of it, as another op's sizes."""
        if self._size - len(self._ops) < 2 or not {"shape", "slice"} <= set(self._templates.ops):
            return False
        if not self._consume(self._rng.choice(self._usable), "shape"):
            return False
        if self._size - len(self._ops) > 1 and self._rng.random() < 0.4:
            self._consume(self._computed[-1], "slice")
        return self._extend(self._computed[-1], as_sizes=True)

    def _consume(self, value: Value, op: str, *, as_sizes: bool = False) -> bool:
        options = self._templates.taking(op, value.form)
        options = [(t, name) for t, name in options if t.holds_sizes(name) or not as_sizes]
        tries = _TRIES
        for template, name in self._rng.sample(options, len(options)):
            fit = self._fit(template)
            if fit.hand(name, value):
                self._join(fit)
                if self._apply(fit):
                    return True
                if not (tries := tries - 1):
                    break
        return False

    def _join(self, fit: Fit) -> None:
        """Its other inputs too may be tensors of the graph, and above all loose ends."""
        for name in fit.template.open:
            values = self._rng.sample(self._usable, len(self._usable))
            values.sort(key=lambda value: value.readers > 0)
            if name not in fit.handed and self._rng.random() < 0.7:
                next((value for value in values if fit.hand(name, value)), None)

    def _fit(self, template: Template) -> Fit:
        return Fit(template, half=self._precision != "fp32")

    def _apply(self, fit: Fit) -> bool:
        """Add the step, unless it leaves its domain, is a known bug or gives nothing to judge."""
        program = fit.template.program
        if len(self._ops) + len(program.ops) > self._size:
            return False
        fit.vary(self._rng)
        if not all(map(fit.is_in_domain, fit.handed)):
            return False
        rng = np.random.default_rng(self._rng.getrandbits(64))
        values = dict(fit.handed)
        for name, tensor in program.tensors.items():
            if name not in values:
                arrays, weight = fit.made(name, MIXES[self._mix], rng), tensor.weight
                shape = tuple(s[0] if len(set(s)) == 1 else -1 for s in Value("", arrays, ()).sizes)
                values[name] = Value(f"{name}{len(self._ops)}", arrays, shape, "", *[weight] * 3)
        sizes = {dim: vector[0] for dim, vector in fit.bound.items()}
        types = {name: (values[name].form[1], values[name].shape) for name in program.tensors}
        spelt = self._composer.spell(program, types, sizes)
        if not spelt or len(self._ops) + len(spelt.ops) > self._size:
            return False
        if spelt.tensors.keys() != program.tensors.keys():  # a call may ignore an argument
            return False
        step = self._assembled(spelt.ops, spelt.outputs, {k: values[k] for k in program.tensors})
        step = replace(step, subject=spelt.subject)
        if (trace := self._composer.trace(step)) is None:
            return False
        step.trace.update(trace)
        results = [trace.get(tensor) for tensor in step.wiring.fetched]
        if not all(each and _can_be_judged(each.arrays) for each in results):
            return False
        if self._composer.is_known_bug(step):
            return False
        self._record(replace(fit, handed=values), step)
        return True

    def _record(self, fit: Fit, step: Case) -> None:
        number, values = len(self._ops), fit.handed
        names = {name: f"{name}_{number}" for op in step.ops for name in op.output_names}
        names |= {name: value.name for name, value in values.items()}
        self._ops += [op.renamed(names) for op in step.ops]
        self._fits.append(fit)
        for name, value in values.items():
            value.readers += 1
            if not value.maker and value not in self._given:
                self._given.append(value)
                usable = name in fit.template.open and not fit.template.holds_sizes(name)
                self._usable += [value] * (usable and self._is_usable(value))
        constant = all(value.constant for value in values.values())
        measures = as_legacy(step.op).type in ("shape", "size")
        of_shapes = measures or all(value.of_shapes for value in values.values())
        for tensor, traced in step.trace.items():
            if tensor in step.wiring.fetched:
                maker = step.ops[tensor.writer].type
                value = Value(names[tensor.name], traced.arrays, traced.shape, maker)
                value.constant, value.of_shapes = constant, of_shapes
                self._computed.append(value)
                self._usable += [value] * (traced.fits and self._is_usable(value))

    def _is_usable(self, value: Value) -> bool:
        largest = max(float(np.abs(array.astype(float)).max(initial=0)) for array in value.arrays)
        return all(map(is_ordered, value.sizes)) and largest <= _LARGEST[self._precision]

    def _assembled(
        self, ops: Sequence[OpConfig], outputs: Sequence[str], values: dict[str, Value]
    ) -> Case:
        inputs = {name: value for name, value in values.items() if not value.weight}
        case = Case(
            ops=ops,
            outputs=outputs,
            feeds=[{name: v.arrays[n] for name, v in inputs.items()} for n in range(FEEDS)],
            weights={name: value.arrays[0] for name, value in values.items() if value.weight},
            precision=self._precision,
            profile={name: bounding_box(value.arrays) for name, value in inputs.items()},
            value_mix=self._mix,
        )
        vaguer = {k: v.shape for k, v in inputs.items() if v.shape != case.input_shapes[k]}
        return replace(case, declared_shapes=vaguer)

    def _case(self) -> Case | None:
        """It fetches the loose ends that depend on an input, and at times another tensor."""
        varying = [value for value in self._computed if not value.constant]
        outputs = [v.name for v in varying if not v.readers or self._rng.random() < 0.15]
        wiring = Wiring(self._ops, outputs)
        ops = [self._ops[i] for i in wiring.needed_for(wiring.fetched, range(len(self._ops)))]
        # share_data's output is its input's memory, so a write to either name would change both.
        # In PIR, each tensor is written once.
        rewritable = not any(op.signature or op.type == "share_data" for op in ops)
        if self._rng.random() < 0.25 and rewritable:
            ops = self._writing_again(ops, outputs)
        outputs = [name for name in outputs if any(name in op.output_names for op in ops)]
        read = {name for op in ops for name in op.input_names}
        case = self._assembled(ops, outputs, {v.name: v for v in self._given if v.name in read})
        return replace(case, graph=True) if ops and case.feeds[0] else None

    def _writing_again(self, ops: list[OpConfig], outputs: Sequence[str]) -> list[OpConfig]:
        """One tensor takes the name of an earlier one of its type that nothing needs any more."""
        wiring = Wiring(ops, outputs)
        values = {value.name: value for value in self._computed if value.name not in outputs}
        inner = [t for t in wiring.readers if t.writer != GIVEN and t.name in values]

        def kind(tensor: Tensor) -> object:
            return values[tensor.name].shape, values[tensor.name].form

        for old in inner:
            for new in inner:
                if wiring.readers[old][-1] < new.writer and kind(old) == kind(new):
                    return [op.renamed({new.name: old.name}) for op in ops]
        return ops


def _can_be_judged(arrays: Sequence[Array]) -> bool:
    return all(0 < array.size <= _MAX_ELEMENTS and np.isfinite(array).all() for array in arrays)

"""The allowance of a chain of ops, carried from tensor to tensor.

Beside the exact run go eight others, in which each op's result is off by about its own allowance.
How far they drift is the allowance of the outputs. docs/tolerances.md has the method.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from ..core.case import Arrays, Case
from ..core.program import Array, OpConfig
from ..core.wiring import GIVEN, Tensor
from .magnitude import ACCUMULATING, Run, magnitudes, sums
from .ties import INDEX_SLOTS, other_picks
from .tolerances import HALF_MAX, tolerance_of

Step = Callable[[int, Arrays], Arrays]  # runs the op of that index

_RUNS = 8  # in pairs of opposite errors, so that one of a pair crosses a jump that is near
_QUICK_RUNS = 3
_SAFETY = 2.0
# TensorRT fuses a product into a softmax's numerator without rounding it, but not into the sum.
# A result is then off by the exponential of that rounding, up to this share of the input.
_ULP = 2.0**-23
# They move or pick values, or make whole numbers, and so add no error but that of storing them.
_EXACT = frozenset(
    """abs assign assign_value cast ceil concat elementwise_max elementwise_min expand_as_v2
    expand_v2 fill_any_like fill_constant fill_constant_batch_size_like flatten2
    flatten_contiguous_range flip floor gather gather_nd index_select lookup_table lookup_table_v2
    nearest_interp nearest_interp_v2 one_hot_v2 pad pad3d reduce_max reduce_min relu reshape
    reshape2 roll round set_value share_data shuffle_channel sign slice split squeeze2 stack
    strided_slice take_along_axis temporal_shift tile transpose transpose2 unbind unfold
    unsqueeze2 where""".split()
)
# Their terms near 1 are multiplied by the input, so a small input has a small error.
_GATED = frozenset({"gelu", "hard_swish", "mish"})
# They never fall as an input grows.
_MONOTONE = frozenset("reduce_all reduce_any reduce_max reduce_mean reduce_min reduce_sum".split())
_COMBINING = _MONOTONE | {"reduce_prod"} | ACCUMULATING - {"elementwise_add"}
_TERM_SLOTS = ("X", "Y", "Updates", "Value", "Operands", "Inputs")


class UnstableShapeError(Exception):
    """Rounding decides a shape or a domain, so no output can be judged."""


@dataclass
class Carried:
    outputs: dict[str, Array] = field(default_factory=dict)
    #: By output, in the units of `magnitudes`. Infinite for an element that cannot be judged.
    sizes: dict[str, Array] = field(default_factory=dict)
    #: The first tensor that half cannot hold.
    overflow: str = ""


def carry(case: Case, given: Arrays, step: Step, *, quick: bool = False) -> Carried:
    """For one feed. `given` holds it and the weights, in single precision.

    `quick`, in fp32, makes only three of the other runs, and so gives a part of the allowance.
    """
    carrier = _Carrier(case, step, quick)
    live: dict[Tensor, list[Array]] = {}
    wiring = case.wiring
    with np.errstate(all="ignore"):
        for index in wiring.needed_for(wiring.fetched, range(len(case.ops))):
            reads = wiring.reads[index]
            inputs = {
                name: carrier.stored(name, [given[name]]) if each.writer == GIVEN else live[each]
                for name, each in reads.items()
            }
            live |= carrier.advance(index, inputs)
            for each in reads.values():
                if wiring.readers[each][-1] == index:
                    live.pop(each, None)
    return carrier.carried


class _Carrier:
    """A tensor is a list: its exact value, and then its value in each other run, if any differs."""

    def __init__(self, case: Case, step: Step, quick: bool) -> None:
        self._case, self._step, self._tolerance = case, step, tolerance_of(case)
        self._rng, self._half = np.random.default_rng(0), case.precision != "fp32"
        self._unordered: set[int] = set()  # the ops that a backend's choice of order reaches
        self._quick, self.carried = quick, Carried()

    def advance(self, index: int, inputs: dict[str, list[Array]]) -> dict[Tensor, list[Array]]:
        op, run, wiring = self._case.ops[index], partial(self._step, index), self._case.wiring
        exact = {name: runs[0] for name, runs in inputs.items()}
        results, found = run(exact), {}
        typical, worst = self._own_sizes(op, run, exact, results)
        worst = {name: a for name, a in worst.items() if Tensor(name, index) in wiring.fetched}
        others = list(self._other_runs(op, run, inputs, results))
        if op.type == "softmax" and others and not self._half:
            ulp = np.abs(exact[op.inputs["X"][0]]) * _ULP / (self._tolerance.rtol or 1)
            typical = {name: np.fmax(size, results[name] * ulp) for name, size in typical.items()}
        sources = {tensor.writer for tensor in wiring.reads[index].values()}
        if _has_any_order(op, results) or (sources & self._unordered and op.type != "shape"):
            self._unordered.add(index)
        for name, result in results.items():
            tensor, runs = Tensor(name, index), [result, *(each.pop(name) for each in others)]
            if tensor not in wiring.readers and tensor not in wiring.fetched:
                continue  # such as batch_norm's saved mean, which inference leaves unset
            if [name] == op.outputs.get(INDEX_SLOTS.get(op.type, "")):
                x = np.array(inputs[op.inputs["X"][0]], np.float64)
                runs[-2] = other_picks(op, x[0], np.abs(x - x[0]).max(0), result)
            if result.dtype.kind != "f" and len(runs) > 1 and op.type in _COMBINING:
                runs[-2:] = _whole_ends(op, run, inputs, name, result)
            if name in typical:
                runs = self._with_errors(runs, typical[name])
            found[tensor] = runs = self.stored(name, runs, typical.get(name))
            if tensor in wiring.fetched:
                self.carried.outputs[name] = result
                size = self._size(runs, worst.get(name))
                self.carried.sizes[name] = np.where(index in self._unordered, np.inf, size)
        return {tensor: runs for tensor, runs in found.items() if tensor in wiring.readers}

    def _other_runs(
        self, op: OpConfig, run: Run, inputs: dict[str, list[Array]], results: Arrays
    ) -> Iterator[dict[str, Array]]:
        if op.type in INDEX_SLOTS:  # of equal values, a backend may pick any
            runs = [each.astype(np.float64) for each in inputs[op.inputs["X"][0]]]
            nudges = np.abs(runs[0]) * 1e-6 + 1e-24
            inputs = inputs | {op.inputs["X"][0]: self._with_errors(runs, nudges, exactly=True)}
        for number in range(1, max(map(len, inputs.values()), default=1)):
            try:
                other = run({name: runs[number % len(runs)] for name, runs in inputs.items()})
            except Exception:
                raise UnstableShapeError(f"rounding can make {op.type}'s input invalid") from None
            if any(other[name].shape != array.shape for name, array in results.items()):
                raise UnstableShapeError(f"rounding decides the shape of {op.type}'s output")
            if op.type in ("equal", "not_equal"):
                other = {
                    name: a ^ _cross(op, inputs, number, a.shape) for name, a in results.items()
                }
            if _has_any_order(op, results):  # which may decide a later shape
                other = {n: np.roll(a, number, op.attrs.get("axis", -1)) for n, a in other.items()}
            yield {name: _as(other[name], array) for name, array in results.items()}

    def _own_sizes(
        self, op: OpConfig, run: Run, inputs: Arrays, results: Arrays
    ) -> tuple[Arrays, Arrays]:
        """The size of the arithmetic behind each float output: as a rule, and at worst."""
        floats = {name: np.abs(a) for name, a in results.items() if a.dtype.kind == "f"}
        picks = op.type in INDEX_SLOTS or op.attrs.get("pooling_type") == "max"
        if op.type in _EXACT or picks or not floats:
            return {}, {}
        alone = Case([op], list(floats), [inputs], precision=self._case.precision)
        if op.type in ACCUMULATING or _is_affine_norm(op):
            terms = sums(alone, partial(_adding, op, run), run, inputs)
            # Terms of mixed signs keep a long sum's partial sums far below their total.
            typical = {
                name: np.maximum(terms[name][0] / min(terms[name][1], 4), size * terms[name][1])
                for name, size in floats.items()
            }
            return typical, {name: terms[name][0] * terms[name][1] for name in floats}
        x = np.abs(next(iter(inputs.values()), 0)).max(initial=0)
        one = min(float(x), 1.0) if op.type in _GATED else 1.0
        (sizes,) = magnitudes(alone, [inputs], [results], lambda _: run, one)
        sizes = {name: np.maximum(sizes[name], size) for name, size in floats.items()}
        return sizes, sizes

    def _with_errors(self, runs: list[Array], size: Array, *, exactly: bool = False) -> list[Array]:
        error = size if exactly else self._tolerance.atol + self._tolerance.rtol * size
        error, found = np.nan_to_num(np.asarray(error, runs[0].dtype), posinf=0), runs[:1]
        if self._quick:  # one of a pair drifts about as far as the other, except at a jump
            noises = (error * _noise(self._rng, error.shape) for _ in range(_QUICK_RUNS))
            found += (runs[n % len(runs)] + noise for n, noise in enumerate(noises, 1))
            return [np.asarray(each, runs[0].dtype) for each in found]
        for number in range(1, _RUNS, 2):
            noise = error * _noise(self._rng, error.shape)
            found += [runs[number % len(runs)] + noise, runs[(number + 1) % len(runs)] - noise]
        if not exactly:  # no random error hits zero itself, where a cast to bool jumps
            found[-1] = np.where((np.abs(runs[0]) <= error) | (runs[-1] == 0), 0, found[-1])
        return [np.asarray(each, runs[0].dtype) for each in found]

    def stored(self, name: str, runs: list[Array], size: Array | None = None) -> list[Array]:
        """In fp16, every second run keeps the tensor in half, where it may also overflow."""
        exact = runs[0]
        if not self._half or exact.dtype.kind != "f":
            return runs
        over = np.isfinite(exact) & ((np.abs(exact) if size is None else size) > HALF_MAX)
        if over.any():
            self.carried.overflow = self.carried.overflow or name
        halves = [
            np.where(over, each if self._case.trial else np.inf, each.astype(np.float16))
            for each in runs[1::2] or runs
        ]
        halves = [each.astype(exact.dtype) for each in halves]
        if len(runs) == 1 and np.array_equal(halves[0], exact, equal_nan=True):
            return runs
        return [
            halves[n // 2 % len(halves)] if n % 2 else runs[n % len(runs)] for n in range(_RUNS + 1)
        ]

    def _size(self, runs: list[Array], own: Array | None) -> Array:
        exact, drift = runs[0].astype(np.float64), _drift(runs)
        if runs[0].dtype.kind != "f":
            return np.where(drift == 0, 0, np.inf)
        tolerance, size = self._tolerance, np.nan_to_num(np.abs(exact), posinf=0)
        own = np.zeros(exact.shape) if own is None else np.nan_to_num(own, posinf=0)
        # An allowance of half the tensor's own size would pass a result that is plainly wrong.
        scale = np.maximum(size, size.mean() if size.size else 0)
        stable = _SAFETY * drift <= scale / 2 + 4 * (tolerance.atol + tolerance.rtol * own)
        return np.where(stable, np.maximum(own, _SAFETY * drift / (tolerance.rtol or 1)), np.inf)


def _has_any_order(op: OpConfig, results: Arrays) -> bool:
    axis = op.attrs.get("axis", -1)
    unsorted = not op.attrs.get("sorted", True)
    return unsorted and any(each.ndim and each.shape[axis] > 1 for each in results.values())


def _drift(runs: list[Array]) -> Array:
    exact = runs[0].astype(np.float64)
    drift = np.zeros(exact.shape)
    for other in runs[1:]:
        same = (other == exact) | (np.isnan(other) & np.isnan(exact))
        drift = np.maximum(drift, np.where(same, 0, np.abs(other - exact)))
    return drift


def _whole_ends(
    op: OpConfig, run: Run, inputs: dict[str, list[Array]], name: str, result: Array
) -> list[Array]:
    """The least and the most that rounding can make of whole numbers which combine many others.

    Eight runs may miss the one way of many for several elements to change such a number.
    """
    exact = {n: runs[0] for n, runs in inputs.items()}
    terms = [n for slot in _TERM_SLOTS for n in op.inputs.get(slot, ())]
    if any(_drift(runs).any() for n, runs in inputs.items() if n not in terms):  # such as indices
        return [result, np.asarray(result ^ result.dtype.type(1))]
    spans = {n: _whole_span(inputs[n], result) for n in terms}

    def at(values: Arrays) -> Array:
        return run(exact | {n: np.asarray(a, exact[n].dtype) for n, a in values.items()})[name]

    if op.type in _MONOTONE or result.dtype.kind == "b":
        return [at({n: span[end] for n, span in spans.items()}) for end in (0, 1)]
    least = {n: np.maximum(np.maximum(low, -high), 0) for n, (low, high) in spans.items()}
    # A sum of products changes by no more than it does on absolute values.
    bound = at({n: least[n] + high - low for n, (low, high) in spans.items()}) - at(least)
    return [np.asarray(result - bound), np.asarray(result + bound)]


def _whole_span(runs: list[Array], like: Array) -> tuple[Array, Array]:
    """Each element's ends, as the op sees them: it casts to the result's type first."""
    if runs[0].dtype.kind == "f":
        reach = np.nan_to_num(_SAFETY * _drift(runs), nan=HALF_MAX, posinf=HALF_MAX)
        low, high = runs[0] - reach, runs[0] + reach
    else:
        low, high = np.min(runs, 0).astype(np.int64), np.max(runs, 0).astype(np.int64)
    if like.dtype.kind == "b":
        return ~((low <= 0) & (high >= 0)), (low != 0) | (high != 0)
    return (np.trunc(low), np.trunc(high)) if low.dtype.kind == "f" else (low, high)


def _cross(op: OpConfig, inputs: dict[str, list[Array]], run: int, shape: tuple[int, ...]) -> Array:
    """Where two operands are in another order than in the exact run, and so may also be equal."""
    x, y = (inputs[op.inputs[slot][0]] for slot in "XY")
    if op.attrs.get("axis", -1) != -1:
        return np.ones(shape, bool)
    a, b = x[run % len(x)], y[run % len(y)]
    return np.asarray(((a > b) != (x[0] > y[0])) | ((a < b) != (x[0] < y[0])))


def _is_affine_norm(op: OpConfig) -> bool:
    attrs = op.attrs
    stored = attrs.get("is_test") and not attrs.get("trainable_statistics")
    return op.type == "batch_norm" and bool(stored or attrs.get("use_global_stats"))


def _adding(op: OpConfig, run: Run, sizes: Arrays) -> Arrays:
    """The op on absolute values, with the one that it subtracts turned round."""
    return run({n: -a if [n] == op.inputs.get("Mean") else a for n, a in sizes.items()})


def _as(array: Array, like: Array) -> Array:
    whole = like.dtype.kind != "f" and array.dtype.kind == "f"
    return np.asarray(np.rint(array) if whole else array, like.dtype)


def _noise(rng: np.random.Generator, shape: tuple[int, ...]) -> Array:
    """From a half to one, of either sign. To draw them anew would be most of a model's time."""
    table, count = _noise_table(), int(np.prod(shape))
    return np.resize(table[rng.integers(len(table) // 2) :][:count], shape)


@cache
def _noise_table() -> Array:
    unit = np.random.default_rng(0).uniform(-0.5, 0.5, 1 << 20).astype(np.float32)
    return np.asarray(unit + np.copysign(np.float32(0.5), unit))

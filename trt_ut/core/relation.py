"""Relations: comparisons among an op's attributes, dims and values, which a trigger states as text.

The text has the syntax of a Python expression, but Python never runs it. It has no loop, and can
name only the case's own data and the functions below. docs/triggers.md describes it for users.
"""

from __future__ import annotations

import ast
import functools
import operator
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from .case import Case, Operand

_MAX_LENGTH = 1000  # characters
_MAX_RANGE = 4096
_OPERATORS: dict[type, Callable[..., Any]] = {
    # The product refuses text, and makes a number of a boolean.
    ast.Add: lambda a, b: np.add(np.multiply(a, 1), b),
    ast.Sub: lambda a, b: np.subtract(np.multiply(a, 1), b),
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.USub: np.negative,
    ast.Not: np.logical_not,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: np.isin,
    ast.NotIn: functools.partial(np.isin, invert=True),
}
# Wrapped, since NumPy would take a second argument as the array to write to.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": lambda a: np.abs(a),
    "sign": lambda a: np.sign(a),
    "floor": lambda a: np.floor(a),
    "round": lambda a: np.round(a),
    "isfinite": lambda a: np.isfinite(a),
    "float32": lambda a: np.asarray(a, "float32").astype("float64"),
    "float16": lambda a: np.asarray(a, "float16").astype("float64"),
    "number": lambda text: float(text),
    "pow": lambda a, b: np.float_power(a, b),
    "min": lambda a, b=None: np.min(a) if b is None else np.minimum(a, b),
    "max": lambda a, b=None: np.max(a) if b is None else np.maximum(a, b),
    "sum": lambda a: np.sum(a),
    "prod": lambda a: np.prod(a),
    "sum_along": lambda a, axes: np.sum(a, tuple(np.ravel(axes))),
    "max_along": lambda a, axes: np.max(a, tuple(np.ravel(axes))),
    "any": lambda a: np.any(a),
    "all": lambda a: np.all(a),
    "len": lambda a: np.size(a),
    "distinct": lambda a: np.unique(a),
    "letters": lambda text: np.array([*text]),
    "flat": lambda a: np.ravel(a),
    "same": lambda a, b: np.array_equal(a, b),
    "range": lambda count: np.arange(min(count, _MAX_RANGE)),
}
_OF_A_TENSOR: dict[str, Callable[[Operand], Any]] = {
    "rank": lambda tensor: tensor.rank,
    "dtype": lambda tensor: tensor.dtype,
    "weight": lambda tensor: tensor.weight,
    "declared": lambda tensor: tensor.shape,
    "min_shape": lambda tensor: tensor.span.min,
    "opt_shape": lambda tensor: tensor.span.opt,
    "max_shape": lambda tensor: tensor.span.max,
}
_OF_A_FEED: dict[str, Callable[[Any], Any]] = {
    "shape": np.shape,
    "size": np.size,
    "values": lambda array: array.astype("float64" if array.dtype.kind == "f" else "int64"),
}
_SETTINGS = ("mode", "precision", "usage")
_NO_VALUE = (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)

Term = Callable[["_Scope"], Any]
Text = TypeVar("Text", bound=str)


def holds(relation: str, case: Case, terms: Mapping[str, str] = {}) -> bool:
    """Whether it is true of some element in some feed. It is not where it has no value."""
    scopes = (_Scope(case, feed, terms) for feed in range(len(case.feeds)))
    with np.errstate(all="ignore"):
        return _is_true(parsed(relation), scopes)


def holding(relations: Iterable[Text], case: Case) -> list[Text]:
    """Those that hold. It is quicker than to ask for each, as they share what they look up."""
    scopes = [_Scope(case, feed, {}) for feed in range(len(case.feeds))]
    with np.errstate(all="ignore"):
        return [each for each in relations if _is_true(parsed(each), scopes)]


def _is_true(term: Term, scopes: Iterable[_Scope]) -> bool:
    for scope in scopes:
        scope.read_the_feed = False
        try:
            if np.count_nonzero(term(scope)):
                return True
        except _NO_VALUE:
            pass
        if not scope.read_the_feed:
            break
    return False


@functools.lru_cache(4096)
def parsed(text: str) -> Term:
    """Raises `ValueError`, with the cause, for text that is no relation."""
    if len(text) > _MAX_LENGTH:
        raise ValueError(f"the relation {text[:40]!r}... has over {_MAX_LENGTH} characters")
    try:
        return _term(ast.parse(text.strip(), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"{text!r} is no relation: {getattr(error, 'msg', 'too deep')}") from None


def _term(node: ast.expr | None) -> Term:
    match node:
        case None:
            return lambda _: None
        case ast.Constant(int(number)) if number >= 1 << 63:
            raise SyntaxError("a number is too large")
        case ast.Constant(int() | float() | str() as value):
            return lambda _: value
        case ast.Name(name):
            return lambda scope: scope.value(name)
        case ast.Call(ast.Name("has"), [ast.Name() | ast.Attribute() as named], []):
            return functools.partial(_has, _term(named))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            return _applying(_FUNCTIONS[name], *arguments)
        case ast.Attribute(owner, name):
            whole = _term(owner)
            return lambda scope: scope.part(whole(scope), name)
        case ast.Subscript(owner, index):
            return _applying(operator.getitem, owner, index)
        case ast.Slice(start, stop, step):
            return _applying(slice, start, stop, step)
        case ast.List(items):
            return _applying(_joined, *items)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _applying(_OPERATORS[type(sign)], operand)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _applying(_OPERATORS[type(sign)], left, right)
        case ast.Compare(left, signs, others) if all(type(each) in _OPERATORS for each in signs):
            pairs = zip(signs, [left, *others], others, strict=False)
            parts = [_applying(_OPERATORS[type(sign)], a, b) for sign, a, b in pairs]
            return functools.partial(_combined, parts, False) if parts[1:] else parts[0]
        case ast.BoolOp(sign, values):
            return functools.partial(_combined, [*map(_term, values)], isinstance(sign, ast.Or))
        case ast.IfExp(test, body, otherwise):
            return functools.partial(_chosen, _term(test), _term(body), _term(otherwise))
    raise SyntaxError(f"it cannot have {ast.unparse(node)}")


def _applying(function: Callable[..., Any], *nodes: ast.expr | None) -> Term:
    terms = [*map(_term, nodes)]
    return lambda scope: function(*[term(scope) for term in terms])


def _has(term: Term, scope: _Scope) -> bool:
    try:
        term(scope)
    except LookupError:
        return False
    return True


def _combined(terms: list[Term], either: bool, scope: _Scope) -> Any:
    """`and` or `or`, element by element. A single value that settles it ends it early."""
    result: Any = not either
    for term in terms:
        result = (np.logical_or if either else np.logical_and)(result, term(scope))
        if not result.ndim and result == either:
            break
    return result


def _chosen(test: Term, body: Term, otherwise: Term, scope: _Scope) -> Any:
    if np.ndim(which := test(scope)):
        return np.where(which, body(scope), otherwise(scope))
    return (body if which else otherwise)(scope)


def _joined(*items: Any) -> Any:
    parts = [np.ravel(item) for item in items]
    if sum(map(len, parts)) > _MAX_RANGE:
        raise ValueError("the list is too long")
    return np.concatenate(parts) if parts else _data([])


def _data(value: Any) -> Any:
    return np.array(value, None if value else int) if isinstance(value, list | tuple) else value


@dataclass(frozen=True)
class _Slot:
    """Its first tensor, unless an index chooses another, or a slice several."""

    tensors: list[Operand]
    several: bool = False

    def __getitem__(self, index: Any) -> _Slot:
        if isinstance(index, slice):
            return _Slot(self.tensors[index], several=True)
        return _Slot([self.tensors[index]])


@dataclass(frozen=True)
class _Ops:
    """The first op of a type, unless an index chooses another."""

    indices: list[int]

    def __getitem__(self, index: int) -> _Ops:
        return _Ops([self.indices[index]])


@dataclass
class _Scope:
    """What names mean in one feed of a case."""

    case: Case
    feed: int
    terms: Mapping[str, str]
    read_the_feed: bool = False
    _values: dict[str, Any] = field(default_factory=dict)

    def value(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._look_up(name)
        return self._values[name]

    def _look_up(self, name: str) -> Any:
        case = self.case
        if name in self.terms:
            return parsed(self.terms[name])(self)
        if name in _SETTINGS:
            return getattr(case, name)
        if name == "op":
            return _Ops([case.subject])
        try:
            return self._of_op(case.subject, name)
        except KeyError:
            if indices := [index for index, op in enumerate(case.ops) if op.plain_type == name]:
                return _Ops(indices)
            raise

    def _of_op(self, index: int, name: str) -> Any:
        case, op = self.case, self.case.ops[index]
        if name == "inputs":
            return _Slot([*map(case.operand, case.wiring.reads[index].values())])
        if name in op.attrs:
            return _data(op.attrs[name])
        if names := op.inputs.get(name):
            return _Slot([case.operand(case.wiring.reads[index][each]) for each in names])
        return any(each in case.outputs for each in op.outputs[name])

    def part(self, whole: Any, name: str) -> Any:
        if isinstance(whole, _Ops):
            return self._of_op(whole.indices[0], name)
        if not isinstance(whole, _Slot):
            raise TypeError(f"only a tensor or an op has {name}")
        if whole.several:
            return _joined(*(self._of_tensor(each, name) for each in whole.tensors))
        return self._of_tensor(whole.tensors[0], name)

    def _of_tensor(self, tensor: Operand, name: str) -> Any:
        if name in _OF_A_TENSOR:
            return _data(_OF_A_TENSOR[name](tensor))
        self.read_the_feed |= not tensor.weight
        return _data(_OF_A_FEED[name](tensor.in_feed(self.feed)))

"""From a function of Paddle's and its arguments to a symbolic program."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from ..core.call import Call, TensorName, map_leaves
from ..core.program import ProgramConfig, TensorConfig, fresh_name
from ..core.spelling import unknown_names


def call_program(
    op: str,
    function: Callable[..., Any],
    arguments: Sequence[Any],
    keywords: Mapping[str, Any],
    place: str,
) -> ProgramConfig:
    if not callable(function):
        raise TypeError(f"self.call takes a function first, and then its arguments: {function!r}")
    positional, known = _parameters(function)
    for problem in unknown_names("the function has no argument", keywords, known or keywords):
        raise TypeError(problem)
    names: dict[TensorConfig, str] = {}

    def named(parameter: str, leaf: Any) -> Any:
        if not isinstance(leaf, TensorConfig):
            return leaf
        if leaf not in names:
            names[leaf] = fresh_name(parameter, names.values())
        return TensorName(names[leaf])

    parameters = [*positional, *["x"] * len(arguments)]
    call = Call(
        op,
        function,
        [map_leaves(partial(named, p), v) for p, v in zip(parameters, arguments, strict=False)],
        {key: map_leaves(partial(named, key), value) for key, value in keywords.items()},
        place,
    )
    return ProgramConfig([], {name: tensor for tensor, name in names.items()}, [], call=call)


@lru_cache(64)
def _parameters(function: Callable[..., Any]) -> tuple[list[str], list[str]]:
    """Those that go by position, and all. Either is empty if the function does not tell."""
    try:
        every = inspect.signature(function).parameters.values()
    except ValueError:
        return [], []
    positional = [each.name for each in every if each.kind <= each.POSITIONAL_OR_KEYWORD]
    takes_any = any(each.kind is each.VAR_KEYWORD for each in every)
    return positional, [] if takes_any else [each.name for each in every]

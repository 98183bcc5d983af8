"""The neighbours of a case that was not drawn, and so has no choices to change."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.case import Case, ShapeRange


def variants(case: Case, defaults_of: Callable[[str], Mapping[str, Any]]) -> Iterator[Case]:
    """Each with one switch turned, one attribute at its default, or a plainer setting."""
    for index, op in enumerate(case.ops):
        # PIR declares no defaults, which leaves the switches.
        for name, default in (op.attrs if op.signature else defaults_of(op.type)).items():
            value = op.attrs.get(name, default)
            other = not value if isinstance(value, bool) and name in op.attrs else default
            # An empty list is no usable default, and the types must stay what the tensors have.
            usable = other not in (None, []) and not name.endswith("dtype")
            if usable and not _same(other, value):
                changed = replace(op, attrs={**op.attrs, name: other})
                yield replace(case, ops=[*case.ops[:index], changed, *case.ops[index + 1 :]])
    if case.precision == "fp16":
        yield replace(case, precision="fp32")
    if case.dynamic and len(case.feeds) == 1:
        fixed = {k: ShapeRange(*[array.shape] * 3) for k, array in case.feeds[0].items()}
        yield replace(case, profile=fixed, declared_shapes={})


def _same(a: Any, b: Any) -> bool:
    """Paddle holds a float attribute in single precision."""
    return bool(np.float32(a) == np.float32(b) if isinstance(a, float) else a == b)

"""A finding as a standalone script that needs only NumPy and the backend's own packages."""

from __future__ import annotations

import io
import math
import textwrap
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from ..backends.base import WORKSPACE_BYTES
from ..backends.packages import WHEEL_FOLDERS
from ..backends.paddle.model import DTYPE_CODES
from ..backends.registry import backend_class, backend_names
from ..core.case import Case
from ..core.host_tensors import value_ranges
from ..core.outcomes import Outcome
from ..core.results import Difference, Finding, Number
from ..core.schema import flat_values
from ..core.split import crossing, crossing_ranges, split
from ..oracle.tolerances import allowance, tolerance_of

_MAX_INLINE_ELEMENTS = 20_000
_WIDTH = 100
_INDENT = "    "


def reproducer_script(finding: Finding, case: Case) -> str | None:
    """The script's source. None for a backend without a template."""
    backend = backend_class(finding.backend) if finding.backend in backend_names() else None
    if not backend or not backend.script_template:
        return None
    difference = finding.difference
    tensors = (*case.feeds[0].values(), *case.weights.values())
    if case.usage == "split-before":  # the ranges of outputs are left to the script
        case = replace(case, profile={**case.ranges, **crossing_ranges(case, [])})
    values = value_ranges(case)
    ranges = {
        name: {end: list(getattr(span, end)) for end in ("min", "opt", "max")}
        for name, span in case.ranges.items()
    }
    return _template(backend.script_template).render(
        finding=finding,
        case=case,
        backend=backend,
        headline=": ".join(filter(None, (finding.op, finding.outcome, finding.summary))),
        ops=[(op.type, op.inputs, op.outputs, op.attrs) for op in split(case).ops],
        crossing=crossing(case),
        shapes={name: list(shape) for name, shape in case.input_shapes.items()},
        ranges=ranges,
        values=values,
        helpers=[] if case.is_chain else sorted({op.type for op in case.ops} - {case.op.type}),
        half=any(array.dtype == np.float16 for array in tensors),
        quantized=any(op.type == "dequantize_linear" for op in case.ops),
        gpu=backend.needs_gpu,
        devices=list(case.device_inputs) if backend.needs_gpu else [],
        reload=finding.stage == "reload" or bool(difference and difference.reloaded),
        declined=finding.outcome == Outcome.DECLINED,
        fatal=finding.outcome in (Outcome.CRASH, Outcome.TIMEOUT),
        hangs=finding.outcome == Outcome.TIMEOUT,
        difference=difference,
        data_beside=_is_large(case),
        **_tolerances(difference, case),
    )


def script_data(case: Case) -> bytes:
    """The .npz file that the script of a large case reads. Empty for a small one."""
    if not _is_large(case):
        return b""
    names, file = list(case.feeds[0]), io.BytesIO()
    np.savez(file, *case.weights.values(), *(feed[name] for feed in case.feeds for name in names))
    return file.getvalue()


def _is_large(case: Case) -> bool:
    sizes = (array.size for arrays in (case.weights, *case.feeds) for array in arrays.values())
    return sum(sizes) > _MAX_INLINE_ELEMENTS


@cache
def _template(path: Path) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([path.parent, Path(__file__).with_name("templates")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["py"] = _literal
    environment.globals.update(
        DTYPE_CODES=DTYPE_CODES,
        WHEEL_FOLDERS=WHEEL_FOLDERS,
        WORKSPACE_MIB=WORKSPACE_BYTES >> 20,
    )
    return environment.get_template(path.name)


def _tolerances(difference: Difference | None, case: Case) -> dict[str, Any]:
    """The script's rtol and atol. With `scaled`, it widens atol by the size of the data."""
    if difference and difference.worst:
        return {"rtol": difference.rtol, "atol": _atol(difference), "scaled": False}
    tolerance = tolerance_of(case)
    atol = max(float(allowance(case, name, np.zeros(()), None)) for name in case.outputs)
    return {"rtol": tolerance.rtol, "atol": atol, "scaled": not tolerance.flat}


def _atol(difference: Difference) -> float:
    """One atol in place of the scan's allowance for each element.

    It is the worst element's allowance, raised towards its neighbours' so that a mended
    converter passes, but never so far that the worst element would pass.
    """

    def beyond_rtol(amount: Number, expected: Number) -> float:
        rest = float(amount) - difference.rtol * abs(float(expected))
        return rest if math.isfinite(rest) else 0.0

    worst, window = difference.worst[0], difference.window
    own = max(beyond_rtol(worst.allowed, worst.expected), difference.atol)
    rows = zip(window.allowed, window.expected, strict=True) if window else ()
    widest = max(
        (beyond_rtol(*pair) for row in rows for pair in zip(*row, strict=True)), default=0.0
    )
    error = abs(float(worst.actual) - float(worst.expected))
    ceiling = beyond_rtol(error, worst.expected) / 2 if math.isfinite(error) else math.inf
    return float(f"{max(own, min(widest, ceiling)):.6g}")


def _literal(value: Any, depth: int = 0, used: int = 16) -> str:
    """Python source for a value, on one line if that fits. All text goes through `repr`."""
    line = _one_line(value)
    if len(line) + used <= _WIDTH:
        return line
    outer, inner = _INDENT * depth, _INDENT * (depth + 1)
    if isinstance(value, np.ndarray):
        data = textwrap.fill(
            ", ".join(_elements(value)),
            _WIDTH,
            initial_indent=inner,
            subsequent_indent=inner,
            break_on_hyphens=False,
        )
        return f"np.array([\n{data}\n{outer}], {value.dtype.name!r}).reshape({value.shape!r})"
    if isinstance(value, Mapping):
        ends, items = "{}", [(f"{key!r}: ", item) for key, item in value.items()]
    elif isinstance(value, list | tuple):
        ends, items = "[]" if isinstance(value, list) else "()", [("", item) for item in value]
    else:
        return line
    lines = [
        f"{inner}{key}{_literal(item, depth + 1, len(inner + key) + 1)},\n" for key, item in items
    ]
    return f"{ends[0]}\n{''.join(lines)}{outer}{ends[1]}"


def _one_line(value: Any) -> str:
    if isinstance(value, np.ndarray):
        flat = f"np.array([{', '.join(_elements(value))}], {value.dtype.name!r})"
        return flat if value.ndim == 1 else f"{flat}.reshape({value.shape!r})"
    if isinstance(value, np.generic):
        return _one_line(value.item())
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_one_line(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_one_line, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(_one_line, value))}{',' * (len(value) == 1)})"
    if isinstance(value, float) and not math.isfinite(value):
        return _non_finite(str(value))
    return repr(value)


def _elements(array: np.ndarray[Any, Any]) -> list[str]:
    return [_non_finite(v) if isinstance(v, str) else repr(v) for v in flat_values(array)]


def _non_finite(name: str) -> str:
    return {"nan": "np.nan", "inf": "np.inf", "-inf": "-np.inf"}[name]

"""A finding as a standalone script that needs only NumPy and the backend's own packages."""

from __future__ import annotations

import io
import math
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass, replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import jinja2
import numpy as np

from ..backends.base import DeclinedError
from ..backends.paddle.model import serialize, widen
from ..backends.paddle.pir.program import program_text, result_types
from ..backends.paddle.pir.translation import Translation
from ..backends.paddle.predictor import native_predictor
from ..backends.registry import backend_class, backend_names
from ..core.case import Case
from ..core.errors import UsageError
from ..core.literals import literal, too_many_to_write
from ..core.outcomes import Outcome
from ..core.results import Difference, Finding, Number
from ..core.split import crossing, crossing_ranges, split
from ..oracle.tolerances import allowance, tolerance_of
from ..workers.environment import SWITCHES, link_libraries
from .excerpt import Excerpt, excerpt

_NAMES_OF_THE_FRAME = "ATOL CASE Data FEEDS FINDING RTOL TENSORS WEIGHTS check has_gpu main".split()


def reproducer_script(finding: Finding, case: Case) -> str | None:
    """The script's source. None for a backend without a `standalone_build`."""
    backend = backend_class(finding.backend) if finding.backend in backend_names() else None
    if not backend or not (build := backend.standalone_build):
        return None
    if is_split := bool(crossing(case)):
        case = replace(case, profile=case.ranges)
    if case.is_pir:
        reference: list[object] = [program_text, result_types, Translation]
    else:
        reference = [serialize, native_predictor]
    functions = [widen, *reference, DeclinedError, build]
    code = excerpt([*functions, *[crossing_ranges] * is_split], case)
    if taken := sorted(code.globals.keys() & _NAMES_OF_THE_FRAME):
        raise UsageError(f"{finding.backend}'s script needs the name {taken[0]}; rename yours")
    libraries = backend.needs_gpu or backend._loads_tensorrt
    linking = excerpt([link_libraries] * libraries, case)
    difference = finding.difference
    tensors = (*case.feeds[0].values(), *case.weights.values())
    refusal = backend.refusal if finding.outcome == Outcome.DECLINED else None
    return _template().render(
        headline=": ".join(filter(None, (finding.op, finding.outcome, finding.summary))),
        backend=finding.backend,
        switches=SWITCHES,
        imports={*code.standard_imports, *linking.standard_imports},
        linking=linking.source,
        code=code,
        build=build.__name__,
        case=case,
        data=_data(case, code),
        data_beside=_is_large(case),
        is_split=is_split,
        half=any(array.dtype == np.float16 for array in tensors),
        gpu=backend.needs_gpu,
        of_source=backend._of_source,
        reload=finding.stage == "reload" or bool(difference and difference.reloaded),
        refusal=refusal,
        child=libraries or refusal or finding.outcome in (Outcome.CRASH, Outcome.TIMEOUT),
        hangs=finding.outcome == Outcome.TIMEOUT,
        difference=difference,
        **_tolerances(difference, case),
    )


def _data(case: Case, code: Excerpt) -> dict[str, Any]:
    """What the code reads of the case, but for the tensors. The ops have a split's copies."""
    data = {name: getattr(case, name) for name in sorted(code.of_case - {"feeds", "weights"})}
    if methods := [name for name, value in data.items() if callable(value)]:
        raise UsageError(f"a script has a case's data only, so it cannot call case.{methods[0]}")
    whole = split(case)
    data |= {name: getattr(whole, name) for name in {"ops", "subject", "output_dtypes"} & {*data}}
    return {name: _plain(value, code.attributes) for name, value in data.items()}


def _plain(value: Any, read: Collection[str]) -> Any:
    """With a namespace for each dataclass: the fields that are set, and whatever else is read."""
    if is_dataclass(value):
        names = [f.name for f in fields(value) if f.compare and getattr(value, f.name) is not None]
        names += [name for name in dir(value) if name in read and not name.startswith("_")]
        return SimpleNamespace(**{name: _plain(getattr(value, name), read) for name in names})
    if isinstance(value, Mapping):
        return {key: _plain(item, read) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_plain(item, read) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def script_data(case: Case) -> bytes:
    """The .npz file that the script of a large case reads. Empty for a small one."""
    if not _is_large(case):
        return b""
    names, file = list(case.feeds[0]), io.BytesIO()
    np.savez(file, *case.weights.values(), *(feed[name] for feed in case.feeds for name in names))
    return file.getvalue()


def _is_large(case: Case) -> bool:
    return too_many_to_write(case.weights, *case.feeds)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["py"] = literal
    return environment.get_template("reproducer.py.j2")


def flat_tolerance(finding: Finding, case: Case) -> tuple[float, float]:
    """The rtol and atol of the finding's script, as they are for the feed that failed."""
    found = _tolerances(finding.difference, case)
    arrays = (a for a in case.feeds[finding.feed].values() if a.dtype.kind == "f")
    largest = max((float(np.abs(a[np.isfinite(a)]).max(initial=0)) for a in arrays), default=0)
    return found["rtol"], found["atol"] + found["rtol"] * largest * found["scaled"]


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

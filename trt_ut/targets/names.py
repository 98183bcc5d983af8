"""The op modules that a name given to --op stands for."""

from __future__ import annotations

import difflib
import fnmatch
from collections.abc import Collection, Iterator

from ..authoring.installed import has_package
from ..authoring.loading import suite_modules
from ..backends.registry import AUTO, of_source
from ..core.errors import UsageError
from ..core.options import Options
from ..core.pir import is_pir, pir_ops
from ..core.program import PIR_PREFIX


def ops_named(name: str, available: Collection[str], options: Options) -> set[str]:
    """Raises `UsageError` if there is none."""
    if found := _matching(name, available, options):
        return found
    known = {each for op in available for each in pir_ops(op)} if is_pir(name) else available
    by_stem = {op.removeprefix(PIR_PREFIX): op for op in sorted(known, key=is_pir, reverse=True)}
    near = difflib.get_close_matches(name.lower().removeprefix(PIR_PREFIX), by_stem, 4, 0.5)
    nearest = ", ".join(by_stem[stem] for stem in near)
    hint = f"Nearest: {nearest}." if near else "`trt_ut list` shows them."
    if is_pir(name) and not _is_wildcard(name):
        hint += f" To start one, run `python -m trt_ut new {name}`."
    raise UsageError(f"no op module matches {name!r}. {hint}")


def meanings(chosen: Collection[str], options: Options) -> Iterator[str]:
    """A sentence for each bare name that does not stand for the same modules in both dialects."""
    every = {*suite_modules(), *chosen}
    for name in options.op:
        if is_pir(name) or _is_wildcard(name) or _in_pir(name, every) in (set(), {name}):
            continue
        taken, other = _matching(name, chosen, options), PIR_PREFIX + name
        if taken == {name}:
            yield f"--op {name} is taken as the legacy op. For PIR's, give --op {other}."
        elif name in taken - _in_pir(name, every):
            yield f"--op {name} is taken both as the legacy op and as {other}."
        elif taken:
            yield f"--op {name} is taken as {other}."


def _matching(name: str, available: Collection[str], options: Options) -> set[str]:
    """A bare name is taken in each backend's own dialect, or else in the other."""
    legacy, pir = set(fnmatch.filter(available, name)), _in_pir(name, available)
    if is_pir(name):
        return pir
    if _is_wildcard(name):
        return legacy | set(filter(is_pir, pir)) or pir
    if not (legacy and pir):
        return legacy | pir
    dialects = {_speaks_pir(backend, options) for backend in options.backend or [AUTO]}
    return (pir if True in dialects else set()) | (legacy if False in dialects else set())


def _in_pir(name: str, available: Collection[str]) -> set[str]:
    """An op that no module reaches as it is may be reached in its form that works in place."""
    wanted = name if is_pir(name) else PIR_PREFIX + name
    reached = {op: pir_ops(op) for op in available if "_pass" not in op}
    found = {op for op in reached if fnmatch.filter(reached[op], wanted)}
    return found or {op for op in reached if f"{wanted}_" in reached[op]}


def _is_wildcard(name: str) -> bool:
    return any(mark in name for mark in "*?[")


def _speaks_pir(backend: str, options: Options) -> bool:
    """As far as that can be told before a worker has imported Paddle."""
    if backend == AUTO:
        return bool(options.paddle_source) or has_package("tensorrt")
    return of_source(backend)

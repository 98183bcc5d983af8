"""The targets that a command's PATH, --op and --shard arguments choose."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Protocol

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.loading import classes_of, suite_classes, suite_modules
from ..compat import target as in_tree
from ..core.errors import UsageError
from ..core.options import Options
from ..core.saved import refuse_model
from ..engine.target import Target
from . import graphs, op_module
from .names import ops_named

EMPTY_SHARD = "this shard has no op: there are more shards than ops"


class Kind(Protocol):
    """A kind of target: a module with these two functions."""

    def claims(self, path: Path) -> bool: ...

    def load(self, path: Path, options: Options) -> Sequence[Target]: ...


#: A file belongs to the first that claims it.
KINDS: list[Kind] = [graphs, in_tree, op_module]


def kind_of(path: Path) -> Kind:
    for kind in KINDS:
        if kind.claims(path):
            return kind
    raise UsageError(f"{path}: not a Python file. For a case file, use `trt_ut replay`.")


def chosen_targets(options: Options, paths: Sequence[str]) -> list[Target]:
    """By op. With no paths, the built-in ones."""
    if options.graphs:
        if paths:
            raise UsageError(f"{paths[0]}: for graphs of your own op modules, run `trt_ut graphs`")
        return list(graphs.load(graphs.PATH, options))
    files = _files(paths)
    if options.strengthen and not any(map(in_tree.claims, files)):
        raise UsageError("--strengthen is for Paddle's in-tree modules: give the PATH of one")
    if not paths:
        suite = suite_modules()
        return [t for op in chosen_ops(suite, options) for t in op_module.load(suite[op], options)]
    targets = [target for file in files for target in kind_of(file).load(file, options)]
    if not targets:
        raise _no_module_in(paths)
    ops = chosen_ops({target.op for target in targets}, options)
    return sorted((target for target in targets if target.op in ops), key=lambda each: each.op)


def chosen_ops(available: Collection[str], options: Options) -> list[str]:
    """Those of this shard that match any pattern; without patterns, all of them."""
    chosen = set() if options.op else set(available)
    for name in options.op:
        chosen |= ops_named(name, available, options)
    return shard_of(chosen, options.shard)


def classes_in(paths: Sequence[str]) -> list[tuple[Path, type[TrtLayerAutoScanTest]]]:
    """Of the op modules among these files and folders."""
    return classes_of(file for file in _files(paths) if kind_of(file) is op_module)


def own_classes(paths: Sequence[str]) -> list[tuple[Path, type[TrtLayerAutoScanTest]]]:
    """The same, for a command that takes no other kind of file."""
    if not (found := classes_in(paths)) and paths:
        raise _no_module_in(paths)
    return found


def with_built_in(paths: Sequence[str]) -> list[tuple[Path, type[TrtLayerAutoScanTest]]]:
    return list(dict.fromkeys([*suite_classes(), *own_classes(paths)]))


def _no_module_in(paths: Sequence[str]) -> UsageError:
    return UsageError(f"no subclass of TrtLayerAutoScanTest with an op in {', '.join(paths)}")


def shard_of(ops: Iterable[str], shard: tuple[int, int] | None) -> list[str]:
    """Ops are dealt out in name order, which spreads each family's similar costs evenly."""
    number, total = shard or (1, 1)
    return sorted(set(ops))[number - 1 :: total]


def _files(paths: Sequence[str]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if not (path.is_dir() and any(path.rglob("test_*.py"))):
            refuse_model(path)
        if not path.exists():
            op = " For an op, use --op." if path.name.isidentifier() else ""
            raise UsageError(f"{path}: no such file or folder.{op}")
        found = sorted(path.rglob("test_*.py")) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path}: the folder has no test_*.py file")
        files += found
    return list(dict.fromkeys(file.resolve() for file in files))

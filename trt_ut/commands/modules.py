"""The op modules that a command's --op, --shard and PATH arguments choose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError
from ..scan.options import Options
from ..scan.subject import Subject
from ..scan.suite import load_tests, module_files, select_ops, shard_of, suite_modules


@dataclass(frozen=True)
class Modules:
    files: list[Path]
    ops: int
    selected: bool  # whether the files hold the chosen ops of the shard and no others
    compat: bool = False


def chosen_modules(options: Options, paths: Sequence[str]) -> Modules:
    if not paths:
        suite = suite_modules()
        ops = shard_of(select_ops(suite, options.op), options.shard)
        return Modules([suite[op] for op in ops], len(ops), selected=True)
    files = {file: load_tests(file) for file in module_files(paths)}
    available = {test.op for tests in files.values() for test in tests}
    if not available:
        raise UsageError(f"no subclass of TrtLayerAutoScanTest with an op in {', '.join(paths)}")
    ops = shard_of(select_ops(available, options.op), options.shard)
    return Modules([file for file in files if files[file] and ops], len(ops), selected=False)


def chosen_subjects(options: Options, paths: Sequence[str]) -> list[Subject]:
    modules = chosen_modules(options, paths)
    subjects = [
        Subject(test, options.seed, options.precision)
        for file in modules.files
        for test in load_tests(file)
    ]
    if not modules.selected:
        ops = shard_of(select_ops({each.op for each in subjects}, options.op), options.shard)
        subjects = [each for each in subjects if each.op in ops]
    return sorted(subjects, key=lambda each: each.op)

"""The op modules that a command's --op, --shard and PATH arguments choose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..authoring.loading import chosen_ops, load_tests, module_files, suite_modules
from ..compat.detect import is_in_tree, is_other_paddle_test
from ..compat.sampling import share_of_programs
from ..compat.survey import survey
from ..compat.target import InTreeSubject
from ..core.errors import UsageError
from ..engine.options import Options
from .op_module import Subject

EMPTY_SHARD = "this shard has no op: there are more shards than ops"
_NOTHING_TO_STRENGTHEN = "--strengthen is for Paddle's in-tree modules: give the PATH of one"


@dataclass(frozen=True)
class Modules:
    files: list[Path]
    ops: int
    selected: bool  # whether the files hold the chosen ops of the shard and no others
    compat: bool = False


def chosen_modules(options: Options, paths: Sequence[str]) -> Modules:
    files = module_files(paths)
    in_tree = set(filter(is_in_tree, files))
    if options.strengthen and not in_tree:
        raise UsageError(_NOTHING_TO_STRENGTHEN)
    if not paths:
        suite = suite_modules()
        ops = chosen_ops(suite, options)
        return Modules([suite[op] for op in ops], len(ops), selected=True)
    if in_tree:
        share_of_programs()  # a bad value is refused before the modules are read
    ops_of: dict[Path, set[str]] = {}
    for file in files:
        if file in in_tree:
            ops_of[file] = {part.op for part in survey(file, options.seed)}
        elif not is_other_paddle_test(file):
            ops_of[file] = {test.op for test in load_tests(file)}
    available = set().union(*ops_of.values())
    if not available:
        raise UsageError(f"no subclass of TrtLayerAutoScanTest with an op in {', '.join(paths)}")
    ops = chosen_ops(available, options)
    chosen = [file for file in ops_of if ops_of[file] and ops]
    return Modules(chosen, len(ops), selected=False, compat=bool(in_tree))


def chosen_subjects(options: Options, paths: Sequence[str]) -> list[Subject]:
    modules = chosen_modules(options, paths)
    subjects: list[Subject] = []
    for file in modules.files:
        if modules.compat and is_in_tree(file):
            subjects += [InTreeSubject(file, part, options) for part in survey(file, options.seed)]
        else:
            subjects += [
                Subject(each, options.seed, options.precision) for each in load_tests(file)
            ]
    if not modules.selected:
        ops = chosen_ops({each.op for each in subjects}, options)
        subjects = [each for each in subjects if each.op in ops]
    return sorted(subjects, key=lambda each: each.op)

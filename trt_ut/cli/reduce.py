"""`reduce`: cut failing case files down, and name the op, the pair or the pass at fault."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from functools import partial

from ..core.errors import UsageError
from ..core.files import load_case
from ..core.options import Options
from ..core.outcomes import Outcome
from ..engine.scan import Events, scan
from ..engine.setup import settled
from ..execute.executor import Executor
from ..targets.given import GivenCases
from .direct import run_directly
from .replay import case_files
from .scan import DEFAULT_REPORT


def run(options: Options, given: Namespace) -> int:
    report = options.report or DEFAULT_REPORT
    options = settled(replace(options, report=report, no_baseline=True))
    files = case_files(given.paths, report)
    targets = [GivenCases(file.stem, file, load_case(file)) for file in files]
    collector = run_directly(options, [partial(_reduce, each, options) for each in targets])
    for op in collector.results.ops:
        for reason in op.reasons.get(Outcome.INVALID, ()):
            raise UsageError(f"{op.op}: the case is invalid: {reason}")
    return collector.exit_code()


def _reduce(target: GivenCases, options: Options, executor: Executor, *_: object) -> Events:
    return scan(target, executor, options)

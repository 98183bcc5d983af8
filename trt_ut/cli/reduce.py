"""`reduce`: cut failing case files down, and name the op, the pair or the pass at fault."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ..core.errors import UsageError
from ..core.files import load_case
from ..core.options import Options
from ..core.outcomes import Outcome
from ..report.terminal import Terminal
from ..run import run as run_targets
from ..targets.given import GivenCases
from .replay import case_files
from .scan import DEFAULT_REPORT


def run(options: Options, given: Namespace) -> int:
    report = options.report or DEFAULT_REPORT
    options = replace(options, report=report, no_baseline=True)
    files = case_files(given.paths, report)
    targets = [GivenCases(file.stem, file, load_case(file)) for file in files]
    collector = run_targets(targets, options, Terminal())
    for op in collector.results.ops:
        for reason in op.reasons.get(Outcome.INVALID, ()):
            raise UsageError(f"{op.op}: the case is invalid: {reason}")
    return collector.exit_code()

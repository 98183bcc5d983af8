"""How true fitted triggers are: scan with no listed bugs, accept, and then scan fresh seeds.

It counts the findings that are new on each fresh seed, without accepting any more. Of the fresh
cases that an accepted trigger covers, it counts those that fail as its entry says.
"""

import argparse
import multiprocessing
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from trt_ut.authoring.loading import suite_classes, suite_modules
from trt_ut.bugs.baseline import accept, read_baseline
from trt_ut.core.options import Options
from trt_ut.core.results import OpReport
from trt_ut.engine.events import Judged
from trt_ut.engine.scan import scan
from trt_ut.execute.executor import Executor
from trt_ut.report.recorder import record
from trt_ut.targets import op_module
from trt_ut.targets.choose import chosen_ops
from trt_ut.triage.causes import joined

executor_of = cache(Executor)


def scanned(executor, op, options, watch=None):
    """Of that op's own module: as `--op`, a name may stand for several, or for another."""
    (target,) = op_module.load(suite_modules()[op], options)
    return record(scan(target, executor, options), OpReport(), watch)


def measure(options, seeds, op):
    """The findings by seed, and what became of the covered cases."""
    executor, covered = executor_of(options), Counter()
    with tempfile.TemporaryDirectory() as folder:
        first = scanned(executor, op, options)
        for finding in first.findings:
            accept(Path(folder), finding, first.cases[finding.id], {}, "")
            print(f"{op} {finding.signature.form}: {finding.trigger.statement}", flush=True)
        entries, found = read_baseline(Path(folder)), [first.findings]

        def watch(_, event):
            if isinstance(event, Judged) and (verdict := event.verdict).outcome.judged:
                for entry in (each for each in entries if each.when(verdict.case)):
                    alike = entry.signature.covers(verdict.signature)
                    covered["alike" if alike else "otherwise" if verdict.failed else "pass"] += 1

        for seed in seeds:  # new findings are counted, and need no shrinking
            fresh = replace(options, seed=seed, baseline=folder, shrink_budget=0)
            found.append([f for f in scanned(executor, op, fresh, watch).findings if not f.known])
            for each in found[-1]:
                print(f"  NEW on {seed}: {op} {each.signature.form}, {each.count} cases")
    covered["alike"] -= len(entries) * len(seeds)  # the pinned cases are not fresh
    print(f"  {op}: {dict(covered)}" if entries else f"  {op}: no finding", flush=True)
    return found, covered


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="onnxruntime")
    parser.add_argument("--paddle-source", type=Path)
    parser.add_argument("--op", action="append", default=[])
    parser.add_argument("--shard", type=int, nargs=2, metavar=("K", "N"))
    parser.add_argument("--seeds", type=int, nargs="+", default=range(6), help="first the accepted")
    parser.add_argument("--jobs", type=int, default=2)
    given = parser.parse_args()
    source = given.paddle_source and str(given.paddle_source.absolute())
    options = Options(
        backend=(given.backend,), paddle_source=source, seed=given.seeds[0], no_known_bugs=True
    )
    every = [test.op for _, test in suite_classes() if not test.pattern]
    ops = chosen_ops(every, replace(options, op=tuple(given.op), shard=given.shard))
    with ProcessPoolExecutor(given.jobs, multiprocessing.get_context("spawn")) as processes:
        rows = list(processes.map(partial(measure, options, given.seeds[1:]), ops))
    by_seed = zip(*(found for found, _ in rows), strict=True)
    counts = [len(joined([each for own in seed for each in own])) for seed in by_seed]
    print(f"{len(ops)} ops: {counts[0]} findings accepted, and then {counts[1:]} new")
    covered = sum((each for _, each in rows), Counter())
    print(
        "Of {total} covered cases, {alike} fail as the entry says, {otherwise} fail in another "
        "way, and {pass} pass.".format_map(covered | Counter(total=covered.total()))
    )


if __name__ == "__main__":
    main()

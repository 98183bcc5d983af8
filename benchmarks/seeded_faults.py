"""How many small faults in a copy of Paddle 3's converters `--against` the original calls new.

The faults are drawn from the converters and helpers of all ops that have a module, whether or not a
case reaches the line. Each is planted alone, and gated with the default sample of the ops that use
its function. Each miss is printed with its smallest change, so that one can tell whether the fault
can change a result at all.
"""

import argparse
import multiprocessing
import random
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

from faults import Fault, copy_converters, draw_faults

from trt_ut.authoring.loading import suite_modules
from trt_ut.backends.paddle.pir.source import PACKAGE, functions, ops_using
from trt_ut.core.options import Options
from trt_ut.core.pir import ops_reaching
from trt_ut.core.results import OpReport
from trt_ut.engine.scan import scan
from trt_ut.engine.setup import settled
from trt_ut.execute.executor import Executor
from trt_ut.report.recorder import record
from trt_ut.targets.choose import chosen_targets

OPS_A_FAULT = 6  # of the many that a helper may serve
FIRST_BATCH = 100  # the default screen begins with these cases, and most faults need no more


def gate(options: Options, ops: list[str]) -> list[OpReport]:
    """Up to the first op with a new finding."""
    reports = []
    with Executor(options) as executor:
        for screen in (FIRST_BATCH, None):
            for target in chosen_targets(replace(options, op=tuple(ops)), []):
                events = scan(target, executor, replace(options, screen=screen))
                reports.append(report := record(events, OpReport()))
                if any(not finding.known for finding in report.findings):
                    return reports
    return reports


def result_of(options: Options, fault: Fault, ops: list[str]) -> Counter[str]:
    with tempfile.TemporaryDirectory() as folder:
        copy_converters(Path(options.against), Path(folder))
        fault.plant(Path(folder))
        reports = gate(settled(replace(options, paddle_source=folder)), ops)
    new = [each for each in reports[-1].findings if not each.known]
    changed = [op for report in reports for op in report.ops if op.networks_changed]
    name = fault.function.name
    result = Counter(
        faults=1,
        changed=bool(changed or new),
        caught=bool(new),
        named=any(each.source and each.source.function == name for each in new),
        in_calls=any(
            line and line.function == name for f in new for line in (f.converter, *f.calls)
        ),
    )
    if new:
        told = f"{new[0].op} {new[0].outcome}" + ", NOT NAMED" * (not result["named"])
    elif changed:
        counts = ", ".join(f"{op.networks_changed} of {op.op}" for op in changed)
        told = f"MISSED, with changed networks ({counts})\n{changed[-1].network_diff}"
    else:
        told = f"changes no network of {', '.join(ops)}"
    print(f"{fault}: {told}", flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("--faults", type=int, default=150)
    parser.add_argument("--fault-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--backend", default="pir-network")
    given = parser.parse_args()
    source, rng, modules = given.source.absolute(), random.Random(given.fault_seed), suite_modules()
    every = functions(source / PACKAGE)
    ops = {each: sorted(ops_reaching(ops_using({each.name}, every), modules)) for each in every}
    faults = draw_faults(source, [each for each in every if ops[each]], given.faults, rng)
    some = [rng.sample(ops[f.function], min(OPS_A_FAULT, len(ops[f.function]))) for f in faults]
    options = Options(backend=(given.backend,), against=str(source), shrink_budget=0)
    with ProcessPoolExecutor(given.at_once, multiprocessing.get_context("spawn")) as processes:
        total = sum(processes.map(partial(result_of, options), faults, some), Counter())
    print(
        "Of {faults} faults, {changed} change a network, and {caught} of those are new. "
        "The finding's source is in the faulty function for {named}. "
        "Without the changed lines, its converter or its calls name it for {in_calls}.".format_map(
            total
        )
    )


if __name__ == "__main__":
    main()

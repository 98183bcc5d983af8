"""How many small faults in a copy of Paddle 3's converters `--against` the original calls new.

First gate every op with no fault, which warms the timing cache. Its report must be green, and tells
which ops are judged on this machine. The faults are drawn from the converters and helpers of those
ops, whether or not a case reaches the line. Each miss is printed, so that one which cannot change a
result can be told.
"""

import argparse
import json
import multiprocessing
import random
import shutil
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from faults import Fault, draw_faults

from trt_ut.backends.paddle.pir.source import MARKER, PACKAGE, functions, ops_using
from trt_ut.core.options import DEFAULT_EXAMPLES, Options
from trt_ut.core.pir import ops_reaching
from trt_ut.engine.events import Found
from trt_ut.engine.scan import scan
from trt_ut.engine.setup import settled
from trt_ut.execute.executor import Executor
from trt_ut.targets.choose import chosen_targets
from trt_ut.workers.machine import Share

OPS_A_FAULT = 4  # of the many that a helper may serve
FIRST_EXAMPLES = 3  # the first of the default ones. Most faults need no more.


class Gate:
    """A copy of the source, whose workers load it anew for each fault."""

    def __init__(self, options: Options, folder: Path) -> None:
        self._source, self._copy = Path(options.against), Path(tempfile.mkdtemp(dir=folder))
        shutil.copytree(self._source / PACKAGE, self._copy / PACKAGE)
        (self._copy / MARKER).parent.mkdir(parents=True)
        shutil.copy(self._source / MARKER, self._copy / MARKER)
        self._options = settled(replace(options, paddle_source=str(self._copy)))
        self._executor = Executor(self._options, Share(max_spares=0))

    def verdict(self, fault: Fault, ops: list[str]) -> str | None:
        fault.plant(self._copy)
        self._reload()
        found = self._first_new(ops)
        shutil.copytree(self._source / PACKAGE, self._copy / PACKAGE, dirs_exist_ok=True)
        if not found:
            return None
        self._reload()
        case, base, finding = found.verdict.case, found.verdict.base, found.finding
        if base and not self._executor.judge(case, finding.backend).ends_like(base):
            print(f"{fault}: the finding stays without the fault", flush=True)
            return None
        return f"{finding.op} {finding.outcome}"

    def _reload(self) -> None:
        for pool in map(self._executor.pool, self._executor.backends):
            reply = pool.call("start", self._options, timeout=self._options.timeout)
            assert reply.value, reply

    def _first_new(self, ops: list[str]) -> Found | None:
        targets = chosen_targets(replace(self._options, op=tuple(ops)), [])
        events = (
            event
            for examples in (FIRST_EXAMPLES, DEFAULT_EXAMPLES)
            for target in targets
            for event in scan(target, self._executor, replace(self._options, examples=examples))
        )
        return next((e for e in events if isinstance(e, Found) and not e.finding.known), None)


gate_of_process = cache(Gate)


def is_caught(options: Options, folder: Path, fault: Fault, ops: list[str]) -> bool:
    verdict = gate_of_process(options, folder).verdict(fault, ops)
    print(f"{fault}: {verdict or 'MISSED by ' + ', '.join(ops)}", flush=True)
    return bool(verdict)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("report", type=Path, help="of that source against itself")
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--fault-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=6)
    parser.add_argument("--timing-cache")
    given = parser.parse_args()
    source, clean = given.source, json.loads((given.report / "results.json").read_text())
    if not clean["base"] or any(each["status"] == "new" for each in clean["findings"]):
        sys.exit(f"{given.report} is not the report of a green gate")
    judged = [op["op"] for op in clean["ops"] if op["outcomes"].get("pass")]
    every, rng = functions(source / PACKAGE), random.Random(given.fault_seed)
    ops = {each: sorted(ops_reaching(ops_using({each.name}, every), judged)) for each in every}
    faults = draw_faults(source, [each for each in every if ops[each]], given.faults, rng)
    some = [rng.sample(ops[f.function], min(OPS_A_FAULT, len(ops[f.function]))) for f in faults]
    options = Options(
        backend=tuple(clean["backends"]),
        against=str(source),
        timing_cache=given.timing_cache,
        shrink_budget=0,
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(given.at_once, multiprocessing.get_context("spawn")) as processes,
    ):
        caught = sum(processes.map(partial(is_caught, options, Path(folder)), faults, some))
    print(f"{caught} of {len(faults)} faults are new")


if __name__ == "__main__":
    main()

"""How often a network's verdict is that of its engine, and that of TensorRT-RTX's network.

`record`, on a GPU, judges each op's first cases by network and by engine, and writes them with the
verdicts. It goes on with the ops that the folder lacks. `compare` sums them up and, if TensorRT-RTX
is installed, screens the same cases on it. Two verdicts agree if both pass or both fail.
"""

import argparse
import json
import multiprocessing
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

from trt_ut.authoring.loading import suite_modules
from trt_ut.backends.paddle.pir.source import PACKAGE, functions
from trt_ut.core.features import extent_of
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.core.outcomes import Outcome
from trt_ut.core.pir import ops_reaching
from trt_ut.execute.classify import skip_reason
from trt_ut.execute.executor import Executor
from trt_ut.targets.choose import chosen_targets

# An engine of these ops takes ten seconds, and their networks differ in one setting.
POINTWISE, POINTWISE_SHARE = ("activation", "unary"), 4
executor_of = cache(Executor)


def told(verdict):
    return [str(verdict.outcome), verdict.signature.kind, verdict.detail[:200]]


def record_op(given, end, op):
    options = Options(
        op=(op,),
        backend=(given.backend,),
        precision=("fp32", "fp16"),
        seed=given.seed,
        paddle_source=str(given.source.absolute()),
    )
    (target,) = chosen_targets(replace(options, op=()), [str(suite_modules()[op])])
    executor = executor_of(replace(options, op=()))
    candidates, info = target.candidates().first_pool(), executor.info(given.backend)
    cases = [
        case
        for case in (each.case for each in candidates)
        if not skip_reason(case, given.backend, info) and extent_of(case) == "small"
        if not any(array.dtype.name in info.refused_dtypes for array in case.feeds[0].values())
    ]
    count = given.cases // (POINTWISE_SHARE if target.path.parent.name in POINTWISE else 1)
    with (given.folder / f"{op}.jsonl").open("w", buffering=1) as file:
        for case in (case for case in cases[:count] if time.time() < end):
            network, engine = (executor.judge(case, given.backend, screen=s) for s in (True, False))
            row = {"op": op, "network": told(network), "engine": told(engine)}
            print(json.dumps(row | {"case": dump_case(case)}), file=file)


def record(given):
    registered = [op for each in functions(given.source / PACKAGE) for op in each.ops]
    modules = suite_modules()
    # The slowest first, so that the processes end together.
    ops = sorted(ops_reaching(registered, modules), key=lambda op: ("conv" not in op, op))
    given.folder.mkdir(parents=True, exist_ok=True)
    recorded = {file.stem for file in given.folder.glob("*.jsonl") if file.stat().st_size}
    ops = [op for op in ops if op not in recorded]
    with ProcessPoolExecutor(given.jobs, multiprocessing.get_context("spawn")) as processes:
        list(processes.map(partial(record_op, given, time.time() + given.seconds), ops))


def side(verdict):
    outcome = Outcome(verdict[0])
    return "fails" if outcome.failure else "passes" if outcome.judged else str(outcome)


def summed_up(rows, ours, theirs):
    """Of the cases that `theirs` judged."""
    rows = [row for row in rows if Outcome(row[theirs][0]).judged]
    pairs = Counter((side(row[ours]), side(row[theirs])) for row in rows)
    judged = sum(n for (own, _), n in pairs.items() if own in ("fails", "passes"))
    alike = pairs["fails", "fails"] + pairs["passes", "passes"]
    print(f"\n{ours} against {theirs}: {len(rows)} cases of {len({r['op'] for r in rows})} ops")
    print(f"{judged} judged ({judged / len(rows):.1%}); {alike} agree ({alike / len(rows):.1%})")
    print(f"{pairs['fails', 'passes']} fail on the {ours} alone")
    for row in rows:
        if side(row[ours]) != side(row[theirs]):
            print(f"  {row['op']}: {ours} {row[ours]}, {theirs} {row[theirs]}")


def compare(given):
    files = sorted(given.folder.glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    print(f"{len(rows)} cases of {len({row['op'] for row in rows})} ops")
    summed_up(rows, "network", "engine")
    if find_spec("tensorrt_rtx"):
        options = Options(backend=("pir-network",), paddle_source=str(given.source.absolute()))
        with Executor(options) as executor:
            for row in rows:
                row["RTX"] = told(executor.judge(parse_case(row["case"]), "pir-network"))
        summed_up(rows, "RTX", "network")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["record", "compare"])
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("folder", type=Path, help="for the cases and their verdicts")
    parser.add_argument("--backend", default="pir-trt")
    parser.add_argument("--cases", type=int, default=12, help="of each op")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=14)
    parser.add_argument("--seconds", type=float, default=3600, help="after which no case starts")
    given = parser.parse_args()
    (record if given.step == "record" else compare)(given)


if __name__ == "__main__":
    main()

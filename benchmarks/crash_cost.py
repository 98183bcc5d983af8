"""What a crash costs while another worker is ready: itself, and the delay of the next case."""

import argparse
import statistics
import sys
import time
from pathlib import Path

from trt_ut import Case
from trt_ut.core.files import load_case
from trt_ut.core.options import Options
from trt_ut.execute.executor import Executor
from trt_ut.workers.machine import Share

DATA = Path(__file__).parents[1] / "tests" / "data" / "cases"


def timed(executor: Executor, backend: str, case: Case, outcome: str) -> float:
    prepared, start = executor.prepare(case), time.monotonic()
    verdict = executor.judge(case, backend, prepared)
    if verdict.outcome != outcome:
        sys.exit(f"expected {outcome}, got {verdict.outcome}: {verdict.detail}")
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="paddle-trt")
    parser.add_argument("--crash", default=DATA / "paddle-trt" / "index_select_negative_dim.json")
    parser.add_argument("--crashes", type=int, default=3)
    given = parser.parse_args()
    crash, healthy = load_case(Path(given.crash)), load_case(DATA / "healthy" / "reduce_sum.json")
    backend, costs = given.backend, []
    with Executor(Options(backend=(backend,)), Share(lanes=2)) as executor:
        pool = executor.pool(backend)
        timed(executor, backend, healthy, "pass")
        for _ in range(given.crashes):
            while not pool.all_ready():
                time.sleep(0.05)
            usual = timed(executor, backend, healthy, "pass")
            crashing = timed(executor, backend, crash, "crash")
            costs.append(crashing + timed(executor, backend, healthy, "pass") - usual)
    print(f"{len(costs)} crashes: median {statistics.median(costs):.2f} s, most {max(costs):.2f} s")


if __name__ == "__main__":
    main()

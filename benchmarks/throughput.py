"""Engines a minute: trt_ut at -j 1 and -j auto, beside a bare loop over the same cases.

The bare loop builds, runs, reloads and runs again in one warm process, with no reference,
comparison or supervision. "Warm" leaves out the time until the workers have started.
"""

import argparse
import json
import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trt_ut.backends.base import DeclinedError
from trt_ut.backends.registry import backend_class
from trt_ut.commands.modules import chosen_subjects
from trt_ut.scan.lab import Lab
from trt_ut.scan.options import Options
from trt_ut.workers.environment import worker_environment

OPS = ["gather_nd", "conv2d", "reduce_sum", "fill_any_like"]


def scan(folder: Path, jobs: str, arguments: list[str]) -> dict:
    command = [sys.executable, "-m", "trt_ut", "-j", jobs, "--report", str(folder), *arguments]
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    wall = time.monotonic() - start
    results = json.loads((folder / "results.json").read_text())
    engines, comparisons = (sum(op[k] for op in results["ops"]) for k in ("engines", "comparisons"))
    warm = results["seconds"] - results["warm_after"]
    print(
        f"trt_ut -j {jobs}: {engines} engines and {comparisons} comparisons in {wall:.1f} s; "
        f"warm {engines / warm * 60:.0f} engines/min; from process start "
        f"{engines / wall * 60:.0f} engines/min, {comparisons / wall * 60:.0f} comparisons/min",
        flush=True,
    )
    return {**results, "rate": engines / warm * 60}


def bare_loop(backend_name: str, jobs_file: str) -> None:
    backend = backend_class(backend_name)()
    backend.start()
    jobs, engines = pickle.loads(Path(jobs_file).read_bytes()), 0
    start = time.monotonic()
    for job in jobs:
        with tempfile.TemporaryDirectory() as folder:
            try:
                engine = backend.build(job, Path(folder))
                engines += 1
                if engine.runnable:
                    for run in filter(None, (engine.run, engine.reload and engine.reload())):
                        for feed in job.case.feeds:
                            run(feed)
            except DeclinedError:
                continue
    print(json.dumps([engines, time.monotonic() - start]))


def jobs_of(results: dict, options: Options) -> list:
    """The cases that the scan built or had declined. A failing one could end the bare loop."""
    tried = {op["op"]: op["tried"] for op in results["ops"]}
    with Lab(()) as lab:
        return [
            lab.prepare(subject.candidates.first_pool()[entry["rank"]].case).job
            for subject in chosen_subjects(options, [])
            for entry in tried[subject.op]
            if entry["outcome"] in ("pass", "mismatch", "declined") or entry.get("built")
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="paddle-trt")
    parser.add_argument("--examples", default="25")
    parser.add_argument("--precision", action="append")
    parser.add_argument("--bare", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.bare:
        bare_loop(given.backend, given.bare)
        return
    precisions = tuple(given.precision or ["fp32"])
    arguments = [f"--backend={given.backend}", f"--examples={given.examples}", "--no-history"]
    arguments += ["--shrink-budget=0", *(f"--op={op}" for op in OPS)]
    arguments += [f"--precision={precision}" for precision in precisions]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        one, auto = (scan(folder / jobs, jobs, arguments) for jobs in ("1", "auto"))
        jobs = jobs_of(one, Options(op=tuple(OPS), precision=precisions))
        (folder / "jobs").write_bytes(pickle.dumps(jobs))
        output = subprocess.run(
            [sys.executable, __file__, f"--backend={given.backend}", f"--bare={folder / 'jobs'}"],
            env=worker_environment(folder, gpu=True),
            stdout=subprocess.PIPE,
            check=True,
        ).stdout
    engines, seconds = json.loads(output.splitlines()[-1])
    bare = engines / seconds * 60
    print(f"bare loop: {engines} engines in {seconds:.1f} s; warm {bare:.0f} engines/min")
    print(f"ratios: -j 1 {one['rate'] / bare:.2f}, -j auto {auto['rate'] / bare:.2f}")
    print(f"on {one['gpu'] or 'the CPU'}")


if __name__ == "__main__":
    main()

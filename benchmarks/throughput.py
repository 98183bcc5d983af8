"""trt_ut at -j 1 and -j auto, beside a bare loop over the same cases and Paddle's own harness.

The bare loop builds, runs, reloads and runs again in one warm process, with no reference,
comparison or supervision. It would not outlive a crash, so the scans that it is set beside skip
known bugs, and it gets the very cases that they sent to the backend. "Warm" leaves out the time
until the workers have started. Paddle's harness is set beside a default scan, crashes and all, and
builds as many engines for each op, if its module has so many. Each contender starts with an empty
cache of compiled kernels.
"""

import argparse
import contextlib
import json
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from in_tree_harness import MODULES

from trt_ut.backends.base import DeclinedError, Job
from trt_ut.backends.registry import backend_class
from trt_ut.core.errors import TrtUtError
from trt_ut.core.options import Options
from trt_ut.execute.executor import Executor
from trt_ut.targets.choose import chosen_targets
from trt_ut.workers.environment import worker_environment
from trt_ut.workers.install import this_install


@dataclass
class Rates:
    name: str
    engines: int
    comparisons: int
    seconds: float  # from process start
    warm_seconds: float | None = None

    @property
    def warm_engines(self) -> float:
        return self.engines / (self.warm_seconds or self.seconds) * 60

    @property
    def cold_comparisons(self) -> float:
        return self.comparisons / self.seconds * 60

    def __str__(self) -> str:
        warm = f"; warm, {self.warm_engines:.0f} engines/min" if self.warm_seconds else ""
        return (
            f"{self.name}: {self.engines} engines and {self.comparisons} comparisons in "
            f"{self.seconds:.1f} s; from process start, {self.engines / self.seconds * 60:.0f} "
            f"engines/min and {self.cold_comparisons:.0f} comparisons/min{warm}"
        )


def run_python(folder: Path, *arguments: object) -> tuple[str, float]:
    """The last line of the output, and the seconds from process start."""
    folder.mkdir(exist_ok=True)
    environment = {
        **worker_environment(this_install(), folder, gpu=True),
        "CUDA_CACHE_PATH": str(folder / "jit"),
    }
    command, start = [sys.executable, *map(str, arguments)], time.monotonic()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode and "Failed: " not in done.stdout:  # a scan's findings do not matter here
        sys.exit(f"{' '.join(command)} exited {done.returncode}:\n{done.stderr[-2000:]}")
    return done.stdout.splitlines()[-1], time.monotonic() - start


def scan(folder: Path, arguments: list[str], *options: str) -> tuple[Rates, Any]:
    _, seconds = run_python(folder, "-m", "trt_ut", "--report=.", *arguments, *options)
    results = json.loads((folder / "results.json").read_text())
    engines, comparisons = (sum(op[k] for op in results["ops"]) for k in ("engines", "comparisons"))
    warm = results["seconds"] - results["warm_after"]
    return Rates(f"trt_ut {' '.join(options)}", engines, comparisons, seconds, warm), results


def jobs_of(results: Any, options: Options) -> list[tuple[Job, bool]]:
    """The cases that the backend built and ran, or declined, and whether it declined each."""
    tried, jobs = {op["op"]: op["tried"] for op in results["ops"]}, []
    with Executor() as executor:
        for target in chosen_targets(options, []):
            pool = target.candidates().first_pool()
            for entry in tried[target.op]:
                ran = entry.get("built") and entry["outcome"] in ("pass", "mismatch", "blocked")
                if ran or entry["outcome"] == "declined":
                    prepared = executor.prepare(pool[entry["rank"]].case)
                    assert prepared.job
                    jobs.append((prepared.job, not ran))
    return jobs


def bare_loop(backend_name: str, jobs_file: str) -> None:
    backend = backend_class(backend_name)()
    backend.start()
    jobs = pickle.loads(Path(jobs_file).read_bytes())
    start, engines, feeds = time.monotonic(), 0, 0
    for job, declined in jobs:
        # Paddle2ONNX declines some cases by logging so and returning a broken model.
        refusal = Exception if declined else DeclinedError
        with tempfile.TemporaryDirectory() as folder, contextlib.suppress(refusal):
            engine = backend.build(job, Path(folder))
            engines += 1
            if engine.runnable:
                for run in filter(None, (engine.run, engine.reload and engine.reload())):
                    for feed in job.case.feeds:
                        run(feed)
                feeds += len(job.case.feeds)  # run, though not compared
            engine.close()
    print(json.dumps([engines, feeds, time.monotonic() - start]))


def bare(folder: Path, backend: str, jobs: list[tuple[Job, bool]]) -> Rates:
    folder.mkdir()
    (folder / "jobs").write_bytes(pickle.dumps(jobs))
    line, seconds = run_python(folder, __file__, f"--backend={backend}", "--bare=jobs")
    engines, feeds, warm = json.loads(line)
    return Rates("bare loop", engines, feeds, seconds, warm)


def beside_bare_loop(folder: Path, backend: str, arguments: list[str], options: Options) -> None:
    one, results = scan(folder / "one", arguments, "-j1", "--skip-known-bugs")
    print(one, flush=True)
    loop = bare(folder / "bare", backend, jobs_of(results, options))
    print(loop, flush=True)
    auto, _ = scan(folder / "auto", arguments, "-jauto", "--skip-known-bugs")
    print(auto)
    for ours in (one, auto):
        ratio = ours.warm_engines / loop.warm_engines
        print(f"{ours.name}: {ratio:.2f} times the bare loop's warm engines/min")


def in_tree(folder: Path, source: Path, results: Any) -> Rates:
    shutil.copytree(source, folder)
    script = Path(__file__).with_name("in_tree_harness.py")
    wanted = {op["op"]: op["engines"] for op in results["ops"]}
    line, seconds = run_python(folder, script, json.dumps(wanted))
    compared = sum(json.loads(line).values())
    return Rates("Paddle's harness", compared, compared, seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="paddle-trt")
    parser.add_argument("--examples", default="25")
    parser.add_argument("--precision", action="append", default=[])
    parser.add_argument("--in-tree", type=Path, metavar="DIR", help="Paddle's test/ir/inference")
    parser.add_argument("--no-bare-loop", action="store_true", help="nor the two scans beside it")
    parser.add_argument("--bare", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.bare:
        bare_loop(given.backend, given.bare)
        return
    if given.in_tree and not (given.in_tree / "auto_scan_test.py").is_file():
        parser.error(f"{given.in_tree} has no auto_scan_test.py")
    arguments = [f"--backend={given.backend}", f"--examples={given.examples}", "--no-history"]
    arguments += ["--shrink-budget=0", *(f"--op={op}" for op in MODULES)]
    arguments += [f"--precision={precision}" for precision in given.precision]
    options = Options(op=tuple(MODULES), precision=tuple(given.precision))
    try:
        with Executor(Options(backend=(given.backend,))) as executor:
            executor.machine()  # or the first contender alone would read the libraries from disk
    except TrtUtError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        default, results = scan(folder / "default", arguments, "-jauto")
        print(f"on {results['gpu'] or 'the CPU'}\n{default}", flush=True)
        if given.in_tree:
            theirs = in_tree(folder / "in-tree", given.in_tree, results)
            ratio = default.cold_comparisons / theirs.cold_comparisons
            print(f"{theirs}\n{default.name}: {ratio:.1f} times its comparisons/min", flush=True)
        if not given.no_bare_loop:
            beside_bare_loop(folder, given.backend, arguments, options)


if __name__ == "__main__":
    main()

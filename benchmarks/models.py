"""`model` on saved models: time and memory, and the builds that it takes to name a planted bug."""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from buried import BACKEND, buried, stored_bugs

from trt_ut.core.case import Case
from trt_ut.core.options import Options
from trt_ut.execute.executor import Executor
from trt_ut.generate.model_inputs import shape_text


def run(folder: Path, *arguments: object) -> tuple[dict, float, int]:
    """The results, the seconds, and the peak memory of all processes together, in MiB."""
    command = [sys.executable, "-m", "trt_ut", "model", *map(str, arguments), "--report", folder]
    start, peak = time.monotonic(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            every = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in every))
        time.sleep(0.05)
    return json.loads((folder / "results.json").read_text()), time.monotonic() - start, peak >> 20


def saved(case: Case, folder: Path, executor: Executor) -> list[str]:
    """Writes the case as a model, and returns the arguments that give it its feeds."""
    arguments = [executor.prepare(case).job.model.write(folder)[0]]
    for name, span in case.ranges.items():
        np.savez(path := folder / f"{name}.npz", *(feed[name] for feed in case.feeds))
        arguments += [
            f"--input={name}={path}",
            *[f"--shape={shape_text(name, span)}"] * bool(span.opt),
        ]
    return [*arguments, f"--precision={case.precision}"]


def planted(count: int, scratch: Path) -> None:
    entries = stored_bugs()
    random.Random(0).shuffle(entries)
    with Executor(Options(backend=(BACKEND,))) as executor:
        for entry in entries:
            case = entry.pinned_case()
            if not (count and case.feeds[0] and executor.judge(case, BACKEND).failed):
                continue
            count -= 1
            folder = Path(tempfile.mkdtemp(dir=scratch))
            model = saved(buried(case, 100), folder, executor)
            results, *_ = run(folder / "report", *model, f"--backend={BACKEND}")
            print(f"{entry.path.name}:", "" if results["findings"] else "not found")
            for found in results["findings"]:
                # With the whole model, a fresh worker's repeat, and the model without the op.
                builds = found["culprit"]["runs"] + (found["shrinking"] or {}).get("runs", 0) + 3
                known = "named" if found["cause"] else "not named"
                print(f"  {found['culprit']['ops']} in {builds} builds, {known} as a known bug")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="the first should be tiny, as an idle run")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--precision", default="fp32")
    parser.add_argument("--planted", type=int, default=0, help="how many stored bugs to plant")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for model in given.models:
            for seed in given.seeds:
                options = (f"--seed={seed}", f"--precision={given.precision}")
                results, seconds, memory = run(Path(scratch, "report"), model, *options)
                (op,) = results["ops"]
                told = (op["outcomes"], op["tolerance_used"], f"{op['unstable']} unjudged")
                print(f"{model}, seed {seed}: {seconds:.0f} s, {memory} MiB,", *told, flush=True)
        planted(given.planted, Path(scratch))


if __name__ == "__main__":
    main()

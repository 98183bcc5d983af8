"""Kills and stops a scan's workers at random, and checks that nothing is lost or left behind.

It repeats a scan until it has sent enough signals. Each case that an undisturbed scan tries must
have the same outcome.
"""

import argparse
import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

SCAN = "--op gather_nd --op index_select --backend onnxruntime -j 1 --examples 60 --timeout 6"
SCAN += " --shrink-budget 0 --no-history --no-known-bugs"


def start(folder: Path) -> psutil.Popen:
    command = [sys.executable, "-m", "trt_ut", *SCAN.split(), "--report", str(folder / "report")]
    environment = {**os.environ, "TMPDIR": str(folder / "tmp")}
    return psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)


def outcomes(folder: Path) -> dict[tuple[str, int], str]:
    ops = json.loads((folder / "report" / "results.json").read_text())["ops"]
    return {(op["op"], tried["rank"]): tried["outcome"] for op in ops for tried in op["tried"]}


def disturb(
    scan: psutil.Popen, rng: random.Random, most: int, after: float
) -> tuple[int, set[psutil.Process]]:
    """Signal the scan's own workers. Returns how many signals, and every process that was seen."""
    sent, seen, calm_until = 0, set(), time.monotonic() + after
    while scan.poll() is None:
        time.sleep(rng.uniform(0.05, 0.4))
        with contextlib.suppress(psutil.Error):
            family = scan.children(recursive=True)
            seen.update(family)
            workers = [child for child in family if "workers.serve" in " ".join(child.cmdline())]
            if workers and sent < most and time.monotonic() > calm_until:
                victim = rng.choice(workers)
                victim.send_signal(rng.choice((signal.SIGKILL, signal.SIGKILL, signal.SIGSTOP)))
                sent += 1
                # Long enough for a replacement to start, so that the scan can get on.
                calm_until = time.monotonic() + (2.0 if "reference" in victim.cmdline() else 0.3)
    return sent, seen


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--signals", type=int, default=200)
    wanted, rng = parser.parse_args().signals, random.Random(0)
    sent, total, faults = 0, Counter(), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "tmp").mkdir()
        began = time.monotonic()
        start(folder).wait()
        calm, halfway = outcomes(folder), (time.monotonic() - began) / 2
        while sent < wanted and not faults:
            count, seen = disturb(start(folder), rng, wanted - sent, halfway)
            sent, got = sent + count, outcomes(folder)
            total.update(got.values())
            faults += [
                f"{case}: {got.get(case)} for {outcome}"
                for case, outcome in calm.items()
                if got.get(case) != outcome
            ]
            faults += [f"left process {p.pid}" for p in psutil.wait_procs(seen, 5)[1]]
            faults += [f"left file {path}" for path in (folder / "tmp").iterdir()]
    print(f"{sent} signals, {sum(total.values())} cases: {dict(total)}; {len(faults)} faults")
    print(*faults[:10], sep="\n")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())

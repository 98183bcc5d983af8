"""Time and peak memory of a scan, with all its processes, at N and at ten times N examples."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time

import psutil


def measure(examples: int) -> tuple[float, float]:
    command = [sys.executable, "-m", "trt_ut", "--op=gather_nd", "--backend=onnxruntime"]
    with tempfile.TemporaryDirectory() as folder:
        start, peak = time.monotonic(), 0
        scan = psutil.Popen(
            [*command, f"--examples={examples}"], cwd=folder, stdout=subprocess.DEVNULL
        )
        while scan.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [scan, *scan.children(recursive=True)]
                peak = max(peak, sum(process.memory_info().rss for process in family))
            time.sleep(0.05)
    if scan.returncode:
        sys.exit(f"the scan exited {scan.returncode}")
    seconds, mebibytes = time.monotonic() - start, peak / 2**20
    print(f"{examples} examples: {seconds:.1f} s, {mebibytes:.0f} MiB")
    return seconds, mebibytes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examples", type=int, default=100)
    count = parser.parse_args().examples
    few, many = measure(count), measure(10 * count)
    print(f"ratios: time {many[0] / few[0]:.1f}, memory {many[1] / few[1]:.2f}")

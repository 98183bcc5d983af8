"""Engines a minute on `pir-trt` with a cold timing cache, a warm one, and a fresh seed.

Each scan is a gate against the same source, so that no time goes into findings.
"""

import argparse
import tempfile
from pathlib import Path

from throughput import scan

OPS = ("conv2d", "concat", "gelu", "matmul_v2", "reduce_sum", "roll", "softmax", "transpose2")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the scans.")
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("--op", action="append", help=f"by default {', '.join(OPS)}")
    given, options = parser.parse_known_args()
    source, ops = given.source.absolute(), given.op or OPS
    every = [*options, f"--paddle-source={source}", f"--against={source}", "--no-history"]
    every += ["--timing-cache=timing", *(f"--op={op}" for op in ops)]
    with tempfile.TemporaryDirectory() as name:
        speeds = []
        for label, seed in (("cold", 0), ("warm", 0), ("warm, on a fresh seed", 1)):
            rates, _ = scan(Path(name), every, f"--seed={seed}")
            speeds.append(rates.warm_engines)
            print(f"{label}: {rates}; {speeds[-1] / speeds[0]:.1f} times cold", flush=True)


if __name__ == "__main__":
    main()

"""Runs every benchmark that this machine can, with its defaults. Each also runs by itself."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from trt_ut.backends.gpus import visible_gpus

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--paddle-source", help="adds those of Paddle 3's converters")
source, gpu = parser.parse_args().paddle_source, bool(visible_gpus())
with tempfile.TemporaryDirectory() as cases:
    runs = [["commands", *["--paddle-source", source] * bool(source)], ["triggers"], ["page"]]
    if source:
        runs += [["screening", source, "--backend", "pir-trt" if gpu else "pir-network"]]
        runs += [["seeded_faults", source], ["model_faults", source], ["dialects", source]]
    if source and gpu:
        runs += [["agreement", step, source, cases] for step in ("record", "compare")]
    elif gpu:
        runs += [["throughput"]]
    codes = []
    for name, *arguments in runs:
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        codes.append(subprocess.run([sys.executable, script, *arguments]).returncode)
sys.exit(any(codes))

"""The time and the peak memory of every command and Python call, on a small and a large input.

Each runs once, from process start, in a folder where the earlier ones have left their files. The
memory is that of all its processes together. The backend is the one that `auto` takes.
"""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from buried import buried
from faults import copy_converters

from trt_ut import Case, OpConfig, load_case
from trt_ut.backends.paddle.pir.source import PACKAGE
from trt_ut.core.files import dump_case

ROOT = Path(__file__).parents[1]
BUG = ROOT / "tests/data/cases/onnxruntime/cumsum_reverse.json"
CALL = "-c __import__('trt_ut')."
TESTS, OWN = "test/tensorrt", "--paddle-source . -j 1"
FINDINGS = ("small {small}", "large {large}")  # each a report, and the id of its finding
# By name, the arguments of Python for the small input and for the large one.
ROWS = {
    "scan": ("--op gather_nd", "--op gather_nd --examples 1000"),
    "scan with findings": ("--op exp --no-known-bugs", "--op roll --no-known-bugs"),
    "pytest": ("-m pytest ops/unary/test_exp.py", "-m pytest ops/unary"),
    "graphs": ("graphs --examples 10", "graphs --examples 500"),
    "model": (f"model {ROOT}/tests/data/models/encoder", "model resnet50"),
    "replay": (f"replay {BUG} --report one", "replay bugs --report many"),
    "reduce": (f"reduce {BUG}", "reduce buried.json"),
    "report": ("report one", "report many"),
    "baseline accept": ("baseline accept one --baseline a", "baseline accept many --baseline b"),
    "baseline list": ("baseline list --baseline a", "baseline list --baseline b"),
    "baseline prune": ("baseline prune --baseline a", "baseline prune --baseline b"),
    "sample": ("sample --op roll", "sample --op roll --examples 1000"),
    "mutate": ("mutate --op roll", "mutate --op *pool*d --op reduce_*"),
    "new": ("new pd_op.isinf --into mine", "new pd_op.topk --into mine"),
    "list": ("list",),
    "doctor": ("doctor",),
    "check_case": (f"{CALL}check_case('{BUG}')", f"{CALL}check_case('buried.json')"),
    "scan_op": (f"{CALL}scan_op('gather_nd')", f"{CALL}scan_op('gather_nd',examples=1000)"),
}
NETWORK = "--backend pir-network -j 1 --paddle-source"
WITH_SOURCE = {
    # Beside each other, the first two give the memory that ResNet-50 takes over idle.
    "model as .json": (f"model ops-2 {NETWORK} .", f"model json/resnet50 {NETWORK} ."),
    "model with a planted fault": (
        f"model json/resnet50 {NETWORK} wrong-pool",
        f"model json/resnet50 {NETWORK} wrong-norm",
    ),
    "model of 200 and 2,000 ops": (f"model ops-200 {NETWORK} .", f"model ops-2000 {NETWORK} ."),
    "pull-request": (
        "pull-request HEAD --against HEAD --screen 25",
        "pull-request HEAD --against HEAD",
    ),
    "Paddle 3's tests": (f"{TESTS}/test_converter_input.py {OWN}", f"{TESTS} {OWN}"),
    "the same with --strengthen": (
        f"{TESTS}/test_converter_input.py {OWN} --strengthen",
        f"{TESTS} {OWN} --strengthen",
    ),
    "export --as paddle-test": tuple(f"export {each} --as paddle-test" for each in FINDINGS),
    "export --as script": tuple(f"export {each} --as script" for each in FINDINGS),
}
# By folder: a file of the converters, a right text in it, and a wrong one.
PLANTED = {
    "wrong-pool": ("impls/pooling.py", "PoolingType.MAX", "PoolingType.AVERAGE"),  # one op
    "wrong-norm": ("impls/norm.py", "bias_np - mean_np", "bias_np + mean_np"),  # 53 ops
}
CHAIN = """
import sys, paddle
from paddle import nn
for ops in (2, 200, 2000):
    layers = [nn.Linear(64, 64) if n % 2 else nn.LayerNorm(64) for n in range(ops * 2 // 3)]
    given = [paddle.static.InputSpec([None, 64], name="x")]
    paddle.jit.save(nn.Sequential(*layers), f"{sys.argv[1]}/ops-{ops}/inference", given)
"""


def measure(arguments: str, folder: Path) -> str:
    words = arguments.split()
    command = [sys.executable, *["-m", "trt_ut"] * (words[0] not in ("-m", "-c")), *words]
    shutil.rmtree(folder / ".trt_ut_cache", ignore_errors=True)
    start, peak, used = time.monotonic(), 0, sum(os.times()[2:4])
    process = psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        time.sleep(0.1)
    failed = f", exit {process.returncode}" * (process.returncode not in (0, 1))
    used = sum(os.times()[2:4]) - used
    return f"{time.monotonic() - start:.1f} s, {used:.1f} s of CPU, {peak >> 20} MiB{failed}"


def prepare(folder: Path, source: Path | None, *, model: bool) -> None:
    shutil.copytree(ROOT / "test_cases", folder / "ops")
    for bug in sorted((ROOT / "known_bugs/paddle2onnx-1.3").iterdir())[::3]:
        shutil.copytree(bug, folder / "bugs" / bug.name)
    (folder / "buried.json").write_text(dump_case(buried(load_case(BUG), 200)))
    if model:
        export = [sys.executable, Path(__file__).with_name("export_models.py"), folder, "resnet50"]
        legacy = os.environ | {"FLAGS_enable_pir_api": "0"}
        subprocess.run(export, check=True, capture_output=True, env=legacy)
    if source:  # a checkout with a harmless edit to one converter
        copy_converters(source, folder)
        shutil.copytree(source / TESTS, folder / TESTS)
        git = ["git", "-C", folder, "-c", "user.name=trt_ut", "-c", "user.email=trt_ut@localhost"]
        for step in ("init", "add python paddle", "commit -m base"):
            subprocess.run([*git, *step.split()], check=True, capture_output=True)
        file = folder / PACKAGE / "impls/manipulation.py"
        file.write_text(file.read_text().replace("= input_rank + 1", "= 1 + input_rank"))


def prepare_models(folder: Path, source: Path) -> None:
    export = Path(__file__).with_name("export_models.py")
    for command in ([export, folder / "json", "resnet50"], ["-c", CHAIN, folder]):
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
    for name, (file, right, wrong) in PLANTED.items():
        copy_converters(source, folder / name)
        path = folder / name / PACKAGE / file
        path.write_text(path.read_text().replace(right, wrong))


def findings(folder: Path) -> dict[str, str]:
    """Writes the reports of `FINDINGS`, and gives the id in each by its name."""
    ids = {}
    for name, size in (("small", 2), ("large", 19_000)):
        op = OpConfig("cumsum", {"X": ["x"]}, {"Out": ["y"]}, {"axis": 0, "reverse": True})
        case = Case([op], ["y"], [{"x": np.random.default_rng(0).random((2, size // 2), "f")}])
        (folder / "case.json").write_text(dump_case(case))
        replay = f"-m trt_ut replay case.json --paddle-source . --report {name}".split()
        subprocess.run([sys.executable, *replay], cwd=folder, capture_output=True)
        ids[name] = next((folder / name / "findings").glob("*.json")).stem
    return ids


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--paddle-source", type=Path, help="adds the rows that need it")
    parser.add_argument("--only", action="append", help="a row's name; may repeat")
    given = parser.parse_args()
    rows = ROWS | (WITH_SOURCE if given.paddle_source else {})
    rows = {name: row for name, row in rows.items() if name in (given.only or rows)}
    with tempfile.TemporaryDirectory() as name:
        prepare(folder := Path(name), given.paddle_source, model="model" in rows)
        if any(name.startswith("model ") for name in rows):
            prepare_models(folder, given.paddle_source)
        ids = findings(folder) if any(name.startswith("export") for name in rows) else {}
        for name, row in rows.items():
            cells = (f"{measure(each.format(**ids), folder)} |" for each in row)
            print(f"| {name} |", *cells, flush=True)


if __name__ == "__main__":
    main()

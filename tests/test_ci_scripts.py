import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, results_in

TENSORRT = Path("paddle/fluid/inference/tensorrt")
FILES = {
    "convert/gather_nd_op.cc": "REGISTER_TRT_OP_CONVERTER(gather_nd, A);",
    "convert/product_op.cc": "REGISTER_TRT_OP_CONVERTER(\n  matrix_multiply, B);",
    "convert/mish_op.cc": '#include "plugin/mish_op_plugin.h"\nREGISTER_TRT_OP_CONVERTER(mish, C);',
    "plugin/mish_op_plugin.cu": "",
    "op_teller.cc": "",
}


@pytest.fixture
def checkout(tmp_path):
    for name, text in FILES.items():
        (tmp_path / TENSORRT / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / TENSORRT / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    ("changed", "ops"),
    [
        (["convert/product_op.cc", "plugin/mish_op_plugin.cu"], "matmul matmul_v2 mish mul"),
        (["convert/gather_nd_op.cc", "op_teller.cc"], "*"),
        (["convert/CMakeLists.txt"], ""),
    ],
)
def test_changed_files_map_to_ops(checkout, changed, ops):
    command = [sys.executable, ROOT / "ci" / "changed_ops.py", *(TENSORRT / c for c in changed)]
    assert subprocess.check_output(command, cwd=checkout, text=True).split() == ops.split()


def test_a_pull_request_scans_the_changed_converter(checkout):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *command], cwd=checkout, check=True)
    with (checkout / TENSORRT / "convert" / "gather_nd_op.cc").open("a") as file:
        file.write("\n")
    subprocess.run([*git, "commit", "-qam", "change"], cwd=checkout, check=True)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [ROOT / "ci" / "pull-request", "HEAD~", "--trt-backend=onnxruntime", "--trt-examples=3"],
        cwd=checkout,
        env={**os.environ, "PATH": path, "JOBS": "0"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert [op["op"] for op in results_in(checkout / "trt-ut-report")["ops"]] == ["gather_nd"]
    assert (checkout / "trt-ut-report" / "junit.xml").exists()

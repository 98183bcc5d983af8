"""Which build is tested, and whether the base is another one."""

import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import FAULTY, environment, other_install, results_in, start, write_module
from test_pir import edit, source  # noqa: F401

import trt_ut as t
from trt_ut.backends.paddle.pir.marker import MARKER
from trt_ut.backends.paddle.pir.source import PACKAGE
from trt_ut.core.options import Options
from trt_ut.engine.setup import settled
from trt_ut.execute.executor import Executor

MODULE = """
    class TestRelu(t.TrtLayerAutoScanTest):
        op = "relu"
        def sample_program(self, draw):
            return self.program(X=draw(t.tensors(rank=2, dtypes="float32")))
"""
WAYS_IN = {
    "command": ["-m", "trt_ut", "ops", "--examples=1", "--report=out"],
    "processes": ["-m", "trt_ut", "ops", "--examples=1", "--report=out", "-j2"],
    "plugin": ["-m", "pytest", "ops", "--trt-examples=1", "--trt-report=out"],
}


def link_paddle2onnx(folder):
    """The installed package, as if it had been built there."""
    installed = Path(importlib.util.find_spec("paddle2onnx").origin).parent
    folder.mkdir(parents=True)
    (folder / "paddle2onnx").symlink_to(installed)
    return folder / "paddle2onnx"


@pytest.mark.parametrize("way", WAYS_IN)
def test_a_build_on_the_python_path_is_tested_whatever_lies_beside_the_op_modules(tmp_path, way):
    """As site-packages does, the root of these op modules has another Paddle2ONNX."""
    build, site = link_paddle2onnx(tmp_path / "build"), tmp_path / "site"
    for package in ("mine", "paddle2onnx"):
        (site / package).mkdir(parents=True)
        (site / package / "__init__.py").touch()
    write_module(site / "mine", "relu", MODULE)
    write_module(site / "mine", "abs", MODULE.replace("relu", "abs"))
    arguments = [str(site / "mine") if each == "ops" else each for each in WAYS_IN[way]]
    backend = f"--{'trt-' * (way == 'plugin')}backend=onnxruntime"
    env = environment(PYTHONPATH=f"build:{site}")
    done = subprocess.run(
        [sys.executable, *arguments, backend], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert results_in(tmp_path / "out")["origins"]["paddle2onnx"] == str(build)
    assert f"paddle2onnx from {build}" in done.stdout
    assert str(build) in (tmp_path / "out" / "index.html").read_text()


def test_the_python_calls_test_it_though_site_packages_has_come_first(tmp_path, monkeypatch):
    build = link_paddle2onnx(tmp_path / "build")
    monkeypatch.setenv("PYTHONPATH", str(build.parent))
    monkeypatch.syspath_prepend(build.resolve().parent)
    assert t.scan_op("relu", "onnxruntime", examples=1, report=tmp_path / "out").passed
    origins = results_in(tmp_path / "out")["origins"]
    assert origins["paddle2onnx"] == str(build) and Path(origins["paddle"]).name == "paddle"


@pytest.mark.parametrize(("change", "same"), [("", ["faulty"]), ("# changed\n", [])])
def test_a_copy_of_this_install_is_the_same_until_it_is_changed(tmp_path, change, same):
    copy = shutil.copytree(FAULTY, tmp_path / "copy")
    with (copy / "faulty_backends.py").open("a") as file:
        file.write(change)
    with start("faulty", against=str(other_install(tmp_path, PYTHONPATH=copy))) as executor:
        base = executor.machine().base
    assert (base.same_files, base.origins["faulty"]) == (same, str(copy / "faulty_backends.py"))


@pytest.mark.parametrize(
    ("against", "edited", "same"),
    [
        ("itself", None, ["faulty-source", "faulty"]),
        ("HEAD", None, ["faulty-source", "faulty"]),
        ("HEAD", PACKAGE / "impls/math.py", ["faulty"]),
        ("HEAD", MARKER, ["faulty"]),
    ],
)
def test_a_source_is_the_same_by_its_contents(source, against, edited, same):  # noqa: F811
    if edited:
        edit(source / edited, "dd", "bb")
    options = Options(
        backend=("faulty-source", "faulty"),
        paddle_source=str(source),
        against=str(source) if against == "itself" else against,
    )
    with Executor(settled(options)) as executor:
        machine = executor.machine()
    assert (machine.base.same_files, machine.origins["converters"]) == (same, str(source / PACKAGE))

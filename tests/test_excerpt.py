"""What a standalone script copies of its backend's code."""

import itertools
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from helpers import ROOT, unary_case
from scripts import BACKENDS, host_shape, in_half, on_device, plain_script, run_script, stored

from trt_ut.backends.registry import backend_class
from trt_ut.core.errors import UsageError
from trt_ut.core.results import Finding
from trt_ut.report import reproducer
from trt_ut.report.reproducer import reproducer_script


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_script_cannot_drift_from_its_backend(backend):
    """Its `build` calls the function that is copied, and the copy has no line of its own."""
    kind = backend_class(backend)
    assert kind.standalone_build.__name__ in kind.build.__code__.co_names
    files = (path for name in ("backends", "core") for path in ROOT.glob(f"trt_ut/{name}/**/*.py"))
    ours = {line.strip() for path in files for line in path.read_text().splitlines()}
    source = plain_script(backend, replace(on_device(in_half(host_shape())), usage="split-after"))
    copied, _, frame = source.partition("RTOL, ATOL = ")[2].partition("def check(")
    lines = {line.strip() for line in copied.splitlines()[1:]}
    annotated = re.compile(r'def |""".*"""$|\w+: object|\w+ = ')
    assert len(lines) > 200 and [each for each in lines - ours if not annotated.match(each)] == []
    assert not re.search(r"\b(core|paddle\w*|onnx\w*|trt|polygraphy)\.\w", frame)


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"usage": "clones"}, "class Clones"),
        ({"usage": "calibrated", "precision": "int8"}, "def calibrate"),
        ({"usage": "split-after"}, "def crossing_ranges"),
        ({"device_inputs": ("x",)}, "class DevicePredictor"),
        ({"passes": ["constant_folding_pass"]}, "delete_pass"),
        ({"usage": "clones"}, "def clone("),
    ],
)
def test_a_script_has_only_what_its_case_needs(change, name):
    case = stored("onnxruntime/cumsum_reverse")
    assert name in plain_script("paddle-trt", replace(case, **change))
    assert name not in plain_script("paddle-trt", case)


PLUG_IN = """
import numpy as np
import trt_ut
from trt_ut import Engine, Job

ERROR = {error}


def {helper}(feed: dict[str, np.ndarray]) -> np.ndarray:
    return np.abs(feed["x"]) + ERROR


def make(job: Job, folder) -> Engine:
    case = job.case
    if case.precision == "fp16":
        raise trt_ut.DeclinedError("no half")
    return Engine(lambda feed: {{case.outputs[0]: {helper}(feed)}})


class PlugIn(trt_ut.Backend):
    standalone_build = staticmethod(make)
"""


@pytest.fixture
def plug_in_script(tmp_path, monkeypatch):
    def script(error, helper="absolute", precision="fp32"):
        name = f"plug_in_{error}_{helper}_{precision}"
        (tmp_path / f"{name}.py").write_text(PLUG_IN.format(error=error, helper=helper))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setattr(reproducer, "backend_class", lambda _: __import__(name).PlugIn)
        return plain_script("onnxruntime", unary_case("abs", [-1.0, 2.0], precision=precision))

    return script


@pytest.mark.parametrize("error", [0, 1])
def test_a_plug_ins_script_follows_its_code(plug_in_script, tmp_path, error):
    done = run_script(tmp_path, plug_in_script(error))
    assert (done.returncode, "has wrong values" in done.stderr) == (error, bool(error)), done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"helper": "main"}, "needs the name main"),
        ({"helper": "widen"}, "has another widen"),
        ({"precision": "fp16"}, "cannot copy plug_in_0_absolute_fp16.trt_ut"),
    ],
)
def test_code_that_cannot_be_copied_is_named(plug_in_script, arguments, message):
    with pytest.raises(UsageError, match=message):
        plug_in_script(0, **arguments)


def test_every_variant_defines_the_names_that_it_uses(tmp_path):
    conv = stored("healthy/conv2d")
    cases = [
        conv,
        on_device(in_half(conv)),
        replace(on_device(conv), profile=None, lod={"x": [[0, 1]]}, expected_nodes=(1, 2)),
        host_shape(),
        replace(host_shape(), profile=None),
    ]
    endings = [("run-error", "reload"), ("timeout", "run"), ("declined", "build")]
    of_pir = [("pir-network", conv), ("pir-trt", stored("../format-2/pir_reshape"))]
    pairs = [*itertools.product(BACKENDS, cases), *of_pir]
    for n, ((backend, case), ending) in enumerate(itertools.product(pairs, endings)):
        finding = Finding(op="a", backend=backend, outcome=ending[0], stage=ending[1])
        (tmp_path / f"{n}.py").write_text(reproducer_script(finding, case), encoding="utf-8")
    command = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select=F"]
    done = subprocess.run([*command, str(tmp_path)], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_script_imports_from_pythons_public_modules():
    script = plain_script("pir-network", stored("healthy/conv2d"))
    assert "from importlib.util import module_from_spec\n" in script
    assert not re.findall(r"^(?:from|import) _.*", script, re.MULTILINE)

"""What the harness's tests share."""

import contextlib
import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from warm import FAULTY, shared_workers

from trt_ut import Case, OpConfig
from trt_ut.bugs.store import read_store
from trt_ut.cli.main import main
from trt_ut.core.case import ShapeRange
from trt_ut.core.errors import EXIT_INTERRUPTED
from trt_ut.core.options import Options
from trt_ut.execute.executor import Executor
from trt_ut.generate.model_inputs import shape_text
from trt_ut.targets.choose import chosen_targets
from trt_ut.workers.environment import worker_environment
from trt_ut.workers.install import this_install
from trt_ut.workers.machine import Share

ROOT = Path(__file__).parents[1]
CASES = ROOT / "tests" / "data" / "cases"
PACKAGES = os.pathsep.join(filter(None, [str(FAULTY), os.environ.get("PYTHONPATH")]))


def environment(**variables):
    """The environment of a run that can use the faulty backends, and the packages of this one."""
    return {**os.environ, "PYTHONPATH": PACKAGES, **variables}


def other_install(folder, **variables):
    """A Python that has the faulty backends, and these environment variables."""
    path = Path(folder) / "base-python"
    settings = [f"{k}={v}" for k, v in {"PYTHONPATH": FAULTY, **variables}.items()]
    path.write_text(f'#!/bin/sh\nexec env {shlex.join([*settings, sys.executable])} "$@"\n')
    path.chmod(0o755)
    return path


def start(*backends, lanes=1, max_spares=4, shared=True, **options):
    """A test that does something to a shared worker turns `shared` off."""
    with shared_workers() if shared else contextlib.nullcontext():
        return Executor(Options(backend=backends, **options), Share(None, lanes, max_spares))


def built_in(op, **options):
    (target,) = (t for t in chosen_targets(Options(op=(op,), **options), []) if t.op == op)
    return target


def targets(path, **options):
    return chosen_targets(Options(**options), [str(path)])


def cases(path, **options):
    return [each.case for target in targets(path, **options) for each in target.candidates()]


def write_module(folder, name, source):
    path = Path(folder) / f"test_{name}.py"
    path.write_text("import trt_ut as t\n" + textwrap.dedent(source))
    return path


def trt_ut(*arguments, cwd, env=None, timeout=600):
    """The command as a process, with workers of its own."""
    command = [sys.executable, "-m", "trt_ut", *map(str, arguments)]
    done = subprocess.run(
        command, cwd=cwd, env=env or environment(), capture_output=True, text=True, timeout=timeout
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def cli(*arguments, cwd, env=None):
    """The command in this process and on the shared workers, for a test that is about neither."""
    arguments, out, err = [*map(str, arguments)], io.StringIO(), io.StringIO()
    modules = {path.stem for path in Path(cwd).glob("*.py")}
    with (
        pytest.MonkeyPatch.context() as patch,
        mock.patch.dict(os.environ, env or environment(), clear=True),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        shared_workers(),
    ):
        patch.chdir(cwd)
        patch.setattr(sys, "path", [*sys.path])
        patch.setattr("trt_ut.workers.interrupts.install", lambda: None)
        for name in modules:
            patch.delitem(sys.modules, name, raising=False)
        read_store.cache_clear()
        try:
            code = main(arguments)
        finally:
            read_store.cache_clear()
            for name in modules:
                sys.modules.pop(name, None)
    if code == EXIT_INTERRUPTED:  # meant for the suite
        raise KeyboardInterrupt
    assert "Traceback" not in err.getvalue(), err.getvalue()
    return subprocess.CompletedProcess(arguments, code, out.getvalue(), err.getvalue())


def results_in(folder):
    return json.loads((Path(folder) / "results.json").read_text())


def noted_outcome(path):
    return json.loads(Path(path).read_text())["note"].split()[0].rstrip(":")


def unary_case(op, *arrays, output="Out", precision="fp32", **attrs):
    """A dynamic case that feeds each array to X."""
    arrays = [np.asarray(a, np.float32) if isinstance(a, list) else a for a in arrays]
    shapes = [array.shape for array in arrays]
    low, high = (tuple(map(end, zip(*shapes, strict=True))) for end in (min, max))
    return Case(
        ops=[OpConfig(op, {"X": ["x"]}, {output: ["y"]}, attrs)],
        outputs=["y"],
        feeds=[{"x": array} for array in arrays],
        precision=precision,
        profile={"x": ShapeRange(low, shapes[0], high)},
    )


def chain(x, *steps, weights=None, precision="fp32"):
    """Each step is an op's type, its attributes and its other inputs. It reads the step before."""
    ops = [
        OpConfig(
            op,
            {"X": [f"t{index - 1}" if index else "x"], **(others[0] if others else {})},
            {"Out": [f"t{index}"]},
            attrs,
        )
        for index, (op, attrs, *others) in enumerate(steps)
    ]
    x = np.asarray(x, np.float32) if isinstance(x, list) else x
    profile = {"x": ShapeRange(x.shape, x.shape, x.shape)}
    return Case(ops, [f"t{len(ops) - 1}"], [{"x": x}], weights or {}, precision, profile)


def damaged_copy(model, folder, name, change):
    """The model's folder with one file changed or, without `change`, missing."""
    file = shutil.copytree(model, Path(folder) / "net") / name
    file.write_bytes(change(file.read_bytes())) if change else file.unlink()
    return file.parent


def saved_with_feeds(case, folder, executor):
    """Writes the case as a model, and returns the arguments that give it its feeds."""
    arguments = [executor.prepare(case).job.model.write(folder)[0]]
    for name, span in case.ranges.items():
        np.savez(path := folder / f"{name}.npz", *(feed[name] for feed in case.feeds))
        arguments += [
            f"--input={name}={path}",
            *[f"--shape={shape_text(name, span)}"] * bool(span.opt),
        ]
    return [*arguments, f"--precision={case.precision}"]


def check_model(*arguments, cwd, command=cli):
    """Runs `model`, and gives the process and its results."""
    return command("model", *arguments, cwd=cwd), results_in(cwd / "trt-ut-report")


def deployed(lines, mode, folder):
    """Pastes a workaround into a plain script, which runs the model that was saved there."""
    command = [sys.executable, ROOT / "tests" / "deploy.py", lines, mode]
    variables = worker_environment(this_install(), folder, gpu=mode != "cpu")
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)

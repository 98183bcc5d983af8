"""An install: the Python environment in which workers run."""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..core.errors import UnavailableError, UsageError
from ..core.version import VERSION
from .logs import last_line

_PROBE = "import sys; print(ascii(sys.path))"
_BASE_PROBE = "import sys, trt_ut; print(ascii([trt_ut.__version__, list(filter(None, sys.path))]))"
# They would put this install's packages in front of the base's, and every bug would look old.
_OWN_VARIABLES = ("PYTHONPATH", "PYTHONHOME")


@dataclass(frozen=True)
class Install:
    python: str
    path: tuple[str, ...]  # its sys.path
    variables: dict[str, str]
    base: bool = False
    harness: tuple[str, ...] = ()  # where to look for trt_ut itself, ahead of `path`


def this_install() -> Install:
    """Its workers import what `python -c` would here, whatever folder they run in.

    pytest puts the root of each test module first on this process's path, be that site-packages.
    So what this process has added comes last, where it still finds a project's own backends.
    """
    variables = dict(os.environ)
    done = _probe(sys.executable, _PROBE, variables, None)
    try:
        fresh = ast.literal_eval(_answer(done))
    except (ValueError, SyntaxError):
        raise UnavailableError(
            f"{sys.executable} does not start: {last_line(done.stderr)}"
        ) from None
    path = tuple(dict.fromkeys(map(os.path.abspath, [*fresh, *sys.path])))
    return Install(sys.executable, path, variables, harness=(str(Path(__file__).parents[2]),))


def base_python(given: str) -> str:
    """The absolute path of a Python, from its path, its name or its environment's folder."""
    wanted = os.path.expanduser(given)
    python = shutil.which(
        os.path.join(wanted, "bin", "python") if os.path.isdir(wanted) else wanted
    )
    if python is None:
        raise UsageError(
            f"--against {given}: there is no such Python. "
            "Give that of another install, such as base/.venv/bin/python."
        )
    return os.path.abspath(python)  # not resolved: a link is what makes it a virtual environment


@cache
def base_install(python: str) -> Install:
    variables = {name: value for name, value in os.environ.items() if name not in _OWN_VARIABLES}
    remedy = f"In the checkout of trt_ut {VERSION}, run: {python} -m pip install ."
    try:
        done = _probe(python, _BASE_PROBE, variables, "/", timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"--against {python}: it does not run as a Python ({error})") from None
    try:
        version, path = ast.literal_eval(_answer(done))
    except (ValueError, TypeError, SyntaxError):
        cause = last_line(done.stderr) or "it printed no version"
        raise UnavailableError(f"--against {python}: no trt_ut there ({cause}). {remedy}") from None
    if version != VERSION:
        raise UnavailableError(f"--against {python}: it has trt_ut {version}. {remedy}")
    return Install(python, tuple(path), variables, base=True)


def _probe(
    python: str, code: str, variables: dict[str, str], cwd: str | None, timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [python, "-c", code],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        cwd=cwd,
        env=variables,
        errors="replace",
        timeout=timeout,
    )


def _answer(done: subprocess.CompletedProcess[str]) -> str:
    """A wrapper script, or a hook of `site`, may print before it."""
    return done.stdout.strip().rpartition("\n")[2]

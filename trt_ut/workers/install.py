"""An install: the Python environment in which workers run."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache

from ..core.errors import UnavailableError, UsageError
from ..core.version import VERSION
from .logs import last_line

_PROBE = "import json, sys, trt_ut; print(json.dumps([trt_ut.__version__, sys.path[1:]]))"
# They would put this install's packages in front of the base's, and every bug would look old.
_OWN_VARIABLES = ("PYTHONPATH", "PYTHONHOME")


@dataclass(frozen=True)
class Install:
    python: str
    path: tuple[str, ...]  # its sys.path
    variables: dict[str, str]
    base: bool = False


def this_install() -> Install:
    """Its workers import what this process would, whatever folder they run in."""
    return Install(sys.executable, tuple(map(os.path.abspath, sys.path)), dict(os.environ))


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
        done = subprocess.run(
            [python, "-c", _PROBE],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            cwd="/",
            env=variables,
            errors="replace",
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"--against {python}: it does not run as a Python ({error})") from None
    try:
        version, path = json.loads(done.stdout.strip().rpartition("\n")[2])
    except (ValueError, TypeError):
        said = last_line(done.stderr) or "it printed no version"
        raise UnavailableError(f"--against {python}: no trt_ut there ({said}). {remedy}") from None
    if version != VERSION:
        raise UnavailableError(f"--against {python}: it has trt_ut {version}. {remedy}")
    return Install(python, tuple(path), variables, base=True)

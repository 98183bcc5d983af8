"""Paddle's checkout, as git tells of it."""

from __future__ import annotations

import subprocess
import tempfile
from functools import cache
from pathlib import Path

from ..backends.paddle.pir.marker import MARKER
from ..backends.paddle.pir.source import PACKAGE, is_source
from ..core.errors import UsageError


def git(*arguments: str) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], capture_output=True)
    except OSError as error:
        raise UsageError(f"git does not run: {error.strerror}") from None
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip() or "it shares no history with HEAD"
        raise UsageError(
            f"git {' '.join(arguments)}: {cause}. "
            "It needs Paddle's checkout, with the revision and its history fetched."
        )
    return done.stdout


def git_text(*arguments: str) -> str:
    return git(*arguments).decode(errors="replace")


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="trt_ut-")  # until this process ends


def source_at(checkout: str, revision: str) -> str:
    """A copy of the converters as they were then. The checkout is left as it is."""
    inside = ("-C", checkout)
    wanted = ("--verify", "--end-of-options", f"{revision}^{{commit}}")
    commit = git_text(*inside, "rev-parse", *wanted).strip()
    folder = Path(_scratch().name, commit[:12])
    names = git_text(*inside, "ls-tree", "-rz", "--name-only", commit, str(PACKAGE), str(MARKER))
    for name in filter(None, names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(git(*inside, "cat-file", "blob", f"{commit}:./{name}"))
    if not is_source(folder):
        raise UsageError(f"--against {revision}: that revision has no {PACKAGE}/impls")
    return str(folder)

"""The command line: arguments in, exit code out."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

from ..core.errors import EXIT_INTERRUPTED, TrtUtError, UsageError
from ..core.options import FLAGS, cache_folder, parse_options, positive_integer
from ..core.version import VERSION
from ..workers import interrupts

_EVERY_FLAG = tuple(flag.name for flag in FLAGS if flag.name != "compat")
_PIR_FLAGS = ("paddle-source", "timing-cache", "no-timing-cache")
_RUN_FLAGS = (
    *("backend", "report", "timeout", "reference", "require-judged", "no-crash-survival"),
    *("shrink-runs", *_PIR_FLAGS),
)
_REPLAY_FLAGS = (*_RUN_FLAGS, "time-budget")
_REDUCE_FLAGS = (*_REPLAY_FLAGS, "shrink-budget", "no-known-bugs", "against")
_MODEL_FLAGS = (*_REDUCE_FLAGS, "precision", "seed", "baseline", "no-baseline")
_GRAPH_FLAGS = tuple(name for name in _EVERY_FLAG if name not in ("graphs", "strengthen"))
_CHANGE_FLAGS = tuple(name for name in _GRAPH_FLAGS if name not in ("op", "size"))
_MUTATE_FLAGS = ("op", "examples", "seed", "shard")
_JOBS = ("-j", "--jobs"), {"default": "auto", "metavar": "N", "help": "a number, or auto"}
_JSON = ("--json",), {"action": "store_true", "help": "print JSON"}
_TX_HELP = "a pytest-xdist worker, such as ssh=HOST; may repeat, and replaces -j"
_TX = ("--tx",), {"action": "append", "default": [], "metavar": "SPEC", "help": _TX_HELP}
_JUNIT = ("--junitxml",), {"metavar": "FILE", "help": "also write JUnit XML"}
_BASELINE = (
    (("action",), {"choices": ("accept", "list", "prune")}),
    (("paths",), {"nargs": "*", "metavar": "REPORT [ID]", "help": "what to accept"}),
    (("--cause",), {"default": "", "metavar": "TEXT", "help": "why the findings fail"}),
)
_PATHS = ("paths",), {"nargs": "*", "metavar": "PATH"}
_FILES = ("paths",), {"nargs": "+", "metavar": "FILE"}
_FOLDERS = ("paths",), {"nargs": "+", "metavar": "DIR"}
_REPEATS = {"action": "append", "default": []}
_MODEL = (
    (("path",), {"metavar": "PATH", "help": "its folder, its prefix or its program file"}),
    (("--shape",), {**_REPEATS, "metavar": "NAME=DIMS", "help": "such as x=1:4:8,3,224,224"}),
    (("--input",), {**_REPEATS, "metavar": "NAME=FILE", "help": "real data, as .npy or .npz"}),
    (("--harvest",), {"action": "store_true", "help": "also run and keep each distinct op alone"}),
    _JOBS,
)
_EXPORT = (
    (("folder",), {"metavar": "REPORT"}),
    (("id",), {"metavar": "ID", "help": "the finding's"}),
    (("--as",), {"dest": "form", "required": True, "choices": ("paddle-test", "script")}),
    (("--into",), {"default": ".", "metavar": "FOLDER", "help": "default: the current one"}),
)
_NEW = (
    (("name",), {"metavar": "pd_op.NAME"}),
    (("--into",), {"default": ".", "metavar": "FOLDER", "help": "default: the current folder"}),
)
_SCAN = (_PATHS, _JOBS, _TX, _JUNIT)
_CHANGE = ((("revision",), {"metavar": "REVISION", "help": "such as origin/develop"}), *_SCAN)
# Each command's summary, its scan flags and its other arguments. A module of its name runs it.
_COMMANDS: dict[str, tuple[str, Sequence[str], Sequence[Any]]] = {
    "scan": ("compare ops with native Paddle (the default)", _EVERY_FLAG, _SCAN),
    "pull-request": ("scan the ops that differ from a git revision", _CHANGE_FLAGS, _CHANGE),
    "graphs": ("compare random graphs of several ops", _GRAPH_FLAGS, _SCAN),
    "model": ("check a saved model, and name the ops at fault", _MODEL_FLAGS, _MODEL),
    "replay": ("run case files", _REPLAY_FLAGS, (_FILES,)),
    "reduce": ("cut failing case files down", _REDUCE_FLAGS, (_FILES,)),
    "sample": ("print the cases that a scan would try first", _EVERY_FLAG, (_PATHS, _JOBS)),
    "list": ("show the op modules", ("paddle-source",), (_PATHS, _JSON)),
    "new": ("write a starting op module for a PIR op", (), _NEW),
    "mutate": ("measure how sharp op modules are", _MUTATE_FLAGS, (_PATHS, _JOBS, _JSON)),
    "report": ("merge runs and render them", ("report", "require-judged"), (_FOLDERS,)),
    "export": ("write a finding as a test for Paddle, or as a script", (), _EXPORT),
    "baseline": (
        "accept findings, or list or prune them",
        ("baseline", "timeout", *_PIR_FLAGS),
        _BASELINE,
    ),
    "doctor": ("show what this machine can run, and how to mend the rest", ("paddle-source",), ()),
}


def _parser(command: str) -> argparse.ArgumentParser:
    summary, flags, others = _COMMANDS[command]
    commands = "\n".join(f"  {name:<12} {about[0]}" for name, about in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="python -m trt_ut" + ("" if command == "scan" else f" {command}"),
        description=summary,
        epilog=f"commands:\n{commands}\n\nexit codes: 0 nothing new, 1 findings, "
        "2 wrong usage or a bad file, 3 this machine cannot run it",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"trt_ut {VERSION}")
    for flag in FLAGS:
        if flag.name in flags:
            parser.add_argument(f"--{flag.name}", **flag.argparse_keywords())
    for names, keywords in others:
        parser.add_argument(*names, **keywords)
    return parser


def _dispatch(command: str, given: argparse.Namespace) -> int:
    options, jobs = parse_options(vars(given)), getattr(given, "jobs", "auto")
    try:
        given.processes = None if jobs == "auto" else positive_integer(jobs)
    except ValueError as error:
        raise UsageError(f'-j {jobs!r}: {error}, or "auto"') from None
    # Only now, so that --help and a usage error are quick.
    module = importlib.import_module("." + command.replace("-", "_"), __package__)
    return int(module.run(options, given))


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = arguments.pop(0) if arguments and arguments[0] in _COMMANDS else "scan"
    given = _parser(command).parse_intermixed_args(arguments, argparse.Namespace(began=time.time()))
    # Hypothesis would leave a cache of its own in the current folder.
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", str(cache_folder()))
    interrupts.install()
    # A note may hold what the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        code = _dispatch(command, given)
        sys.stdout.flush()
    except TrtUtError as error:
        print(f"trt_ut: {error}", file=sys.stderr)
        return error.exit_code
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    return code

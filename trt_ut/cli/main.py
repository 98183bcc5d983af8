"""The command line: arguments in, exit code out."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from typing import Any

from .. import __version__
from ..core.errors import EXIT_INTERRUPTED, TrtUtError, UsageError
from ..engine.options import FLAGS, parse_options, positive_integer
from ..workers import interrupts

_EVERY_FLAG = tuple(flag.name for flag in FLAGS if flag.name != "compat")
# Each command's summary, its scan flags, and the name and number of its positional arguments.
_COMMANDS: dict[str, tuple[str, tuple[str, ...], str, str]] = {
    "scan": ("compare ops with native Paddle (the default)", _EVERY_FLAG, "PATH", "*"),
    "replay": ("run case files", ("backend", "report", "timeout", "reference"), "FILE", "+"),
    "sample": ("print the cases that a scan would try first", _EVERY_FLAG, "PATH", "*"),
    "list": ("show the op modules", (), "", ""),
    "mutate": (
        "measure how sharp op modules are",
        ("op", "examples", "seed", "shard"),
        "PATH",
        "*",
    ),
    "report": ("merge runs and render them", ("report",), "DIR", "+"),
    "doctor": ("show what this machine can run, and how to mend the rest", (), "", ""),
}


def _parser(command: str) -> argparse.ArgumentParser:
    summary, flags, positional, count = _COMMANDS[command]
    commands = "\n".join(f"  {name:<8} {entry[0]}" for name, entry in _COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="python -m trt_ut" + ("" if command == "scan" else f" {command}"),
        description=summary,
        epilog=f"commands:\n{commands}\n\nexit codes: 0 nothing new, 1 findings, "
        "2 wrong usage or a bad file, 3 this machine cannot run it",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"trt_ut {__version__}")
    if positional:
        parser.add_argument("paths", nargs=count, metavar=positional)
    for flag in FLAGS:
        if flag.name in flags:
            parser.add_argument(f"--{flag.name}", **flag.argparse_keywords())
    if command in ("scan", "sample", "mutate"):
        parser.add_argument("-j", "--jobs", default="auto", metavar="N", help="a number, or auto")
    if command == "scan":
        parser.add_argument(
            "--tx",
            action="append",
            default=[],
            metavar="SPEC",
            help="a pytest-xdist worker, such as ssh=HOST; may repeat, and replaces -j",
        )
    if command in ("list", "mutate"):
        parser.add_argument("--json", action="store_true", help="print JSON")
    return parser


def _dispatch(command: str, given: Any) -> int:
    options = parse_options(vars(given))
    try:
        jobs = None if getattr(given, "jobs", "auto") == "auto" else positive_integer(given.jobs)
    except ValueError as error:
        raise UsageError(f'-j {given.jobs!r}: {error}, or "auto"') from None
    # Each command imports only what it needs.
    if command == "scan":
        from . import scan

        return scan.run(options, given.paths, jobs, given.tx)
    if command == "replay":
        from . import replay

        return replay.run(options, given.paths)
    if command == "sample":
        from . import sample

        return sample.run(options, given.paths)
    if command == "mutate":
        from . import mutate

        return mutate.run(options, given.paths, jobs, given.json)
    if command == "report":
        from . import report

        return report.run(given.paths, options.report)
    if command == "list":
        from . import listing

        return listing.run(given.json)
    from . import doctor

    return doctor.run()


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    command = arguments.pop(0) if arguments and arguments[0] in _COMMANDS else "scan"
    given = _parser(command).parse_intermixed_args(arguments)
    # Hypothesis would leave a cache of its own in the current folder.
    cache = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    os.environ.setdefault("HYPOTHESIS_STORAGE_DIRECTORY", os.path.join(cache, "trt_ut"))
    interrupts.install()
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

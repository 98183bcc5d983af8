"""`new`: a starting op module, which native Paddle has run."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import re
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..authoring.installed import is_paddle_3
from ..authoring.loading import module_name, suite_modules
from ..authoring.starting import DOMAINS, Guess, calls, check_op, forms
from ..core.errors import EXIT_OK, UnavailableError, UsageError
from ..core.options import Options
from ..core.pir import is_pir, ops_reaching, pir_ops
from ..core.program import Array, OpConfig
from ..core.safety import REFUSED, is_unsafe
from ..execute.executor import Executor
from ..generate.candidates import POOL
from ..targets.op_module import NEEDS_PADDLE_3, OpTarget

_FEW, _MOST_RUN = 12, 60  # cases that rule a guess out quickly, and that native Paddle runs
_TIMEOUT = 20.0
_PLACE = re.compile(r"^\S+ \S+:\d+: ")


def run(options: Options, given: Namespace) -> int:
    op = given.name
    if not is_pir(op):
        name = min(pir_ops(op), default="pd_op.roll")
        raise UsageError(f"{op}: give the name of a PIR op, such as {name}")
    if not is_paddle_3():
        raise UnavailableError(NEEDS_PADDLE_3)
    check_op(op)
    if is_unsafe(OpConfig(op, {}, {})):
        raise UsageError(f"{op} {REFUSED}")
    path = Path(given.into, module_name(op))
    if path.exists():
        raise UsageError(f"{path} exists, and is left as it is")
    with Executor(Options(backend=(), timeout=_TIMEOUT)) as executor:
        guess, problem = _best_guess(op, executor)
    _write(path, guess.text)
    if problem:
        raise UsageError(f"wrote {path}, but it does not run until you edit it: {problem}")
    print(f"Wrote {path}. It calls {guess.function}, and native Paddle ran its first cases.")
    print("Its arguments are a guess: make it draw all that the op accepts. Then scan it with")
    print(f"  python -m trt_ut {shlex.quote(str(path))} --paddle-source DIR")
    if others := sorted(ops_reaching([op], suite_modules())):
        print(f"Built-in modules reach this op too: {', '.join(others)}.", file=sys.stderr)
    return EXIT_OK


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from None


def _best_guess(op: str, executor: Executor) -> tuple[Guess, str]:
    """The widest that native Paddle runs, or else one to edit and what is wrong with it."""
    if not (guesses := calls(op)):
        private = Guess(op, op.replace("pd_op", "paddle._C_ops"), ["x", "..."])
        return private, f"no public function makes {op}, and {private.function} needs its arguments"
    for guess in (each for call in guesses if not call.unknown for each in forms(call)):
        if not (_problem(guess, executor) or _problem(guess, executor, POOL)):
            narrower = (replace(guess, domain=domain) for domain in DOMAINS)
            finite = (
                each for each in narrower if not _problem(each, executor, _MOST_RUN, finite=True)
            )
            return next(finite, guess), ""
    first = guesses[0]
    if first.unknown:
        return (
            first,
            f"no value could be guessed for {', '.join(first.unknown)} of {first.function}",
        )
    return (
        first,
        f"no guess at {first.function}'s arguments is valid: {_problem(first, executor, POOL)}",
    )


def _problem(guess: Guess, executor: Executor, size: int = _FEW, *, finite: bool = False) -> str:
    """Empty if each of the module's first cases has a result, and the same one twice."""
    names: dict[str, Any] = {"__name__": __name__}
    exec(compile(guess.text, module_name(guess.op), "exec"), names)
    test = next(each for each in names.values() if isinstance(each, type))
    draw = partial(OpTarget(test, Options()).candidates().unranked, size=size)
    if _is_fatal(draw):
        return "Paddle dies when it is given such arguments"
    try:
        drawn = draw()[:_MOST_RUN]
    except UsageError as error:
        return _PLACE.sub("", str(error))
    for case in (candidate.case for candidate in drawn):
        runs = [executor.prepare(case, magnitudes=False)]
        if not runs[0].job:
            return runs[0].detail
        runs.append(executor.prepare(case, magnitudes=False))
        first, again = ([a for feed in run.expected for a in feed.values()] for run in runs)
        if len(first) != len(again) or not all(map(_same, first, again)):
            return "two runs of one case give different results"
        if finite and not all(np.isfinite(array).all() for array in first):
            return "a result is not finite"
    return "" if drawn else "it draws no case"


def _is_fatal(draw: Callable[[], object]) -> bool:
    """Tried in a copy of this process, since Paddle's inference of shapes trusts its arguments."""

    def attempt() -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        with contextlib.suppress(UsageError):
            draw()

    process = multiprocessing.get_context("fork").Process(target=attempt, daemon=True)
    process.start()
    process.join()
    return bool(process.exitcode)


def _same(a: Array, b: Array) -> bool:
    return np.array_equal(a, b, equal_nan=True)

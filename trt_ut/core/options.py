"""The scan's options: one table for the command line, pytest's flags and pytest's ini file."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import UsageError


@dataclass(frozen=True)
class Options:
    op: tuple[str, ...] = ()
    backend: tuple[str, ...] = ("auto",)
    precision: tuple[str, ...] = ()
    examples: int | None = None
    screen: int | None = None
    seed: int = 0
    report: str | None = None
    no_known_bugs: bool = False
    no_history: bool = False
    time_budget: float | None = None
    shrink_budget: float = 30.0
    timeout: float = 300.0
    shard: tuple[int, int] | None = None
    reference: str = "cpu"
    compat: bool = False
    strengthen: bool = False
    skip_known_bugs: bool = False
    no_crash_survival: bool = False
    shrink_runs: int | None = None
    against: str | None = None
    baseline: str | None = None
    no_baseline: bool = False
    require_judged: bool = False
    #: Where only some ops must be judged, as those that a pull request touches.
    judged_ops: tuple[str, ...] = ()
    #: Whether `auto` must cover the converters in C++, as where a pull request touches them.
    old_route: bool = False
    paddle_source: str | None = None
    timing_cache: str | None = None
    no_timing_cache: bool = False
    graphs: bool = False
    #: The files of the user's own op modules, whose programs join the graphs.
    graph_modules: tuple[str, ...] = ()
    size: tuple[int, int] | None = None


DEFAULT_EXAMPLES, DEFAULT_SCREEN, DEFAULT_SHRINK_RUNS = 25, 1000, 60
BASELINE = "trt-ut-baseline"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "trt_ut")


def _one_of(*choices: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text not in choices:
            raise ValueError(f"choose from {', '.join(choices)}")
        return text

    return parse


def positive_integer(text: str) -> int:
    if not re.fullmatch(r"0*[1-9][0-9]*", text):
        raise ValueError("give a whole number of at least 1")
    return int(text)


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,7}", text):
        raise ValueError("give a whole number from 0 to 9999999")
    return int(text)


def _seed(text: str) -> int:
    if text != "random" and not re.fullmatch(r"[0-9]{1,18}", text):
        raise ValueError('give a whole number of up to 18 digits, or "random"')
    return secrets.randbelow(10**9) if text == "random" else int(text)


def _duration(text: str) -> float:
    number = r"(\d+(?:\.\d+)?)"
    found = re.fullmatch(f"(?:{number}h)?(?:{number}m)?(?:{number}s?)?", text)
    if not found or not text:
        raise ValueError("give a duration such as 90s, 10m or 1h30m")
    return sum(float(n or 0) * unit for n, unit in zip(found.groups(), (3600, 60, 1), strict=True))


def _positive_duration(text: str) -> float:
    if not (seconds := _duration(text)):
        raise ValueError("give a duration above zero")
    return seconds


def _path(text: str) -> str:
    if not text.strip():  # as an unset variable of a CI script gives
        raise ValueError("give a path")
    return text


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,6})/([0-9]{1,6})", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise ValueError("give K/N with K from 1 to N, such as 2/8")
    return int(found[1]), int(found[2])


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"([0-9]{1,2})(?:-([0-9]{1,2}))?", text)
    if not found or not 2 <= int(found[1]) <= int(found[2] or found[1]) <= 32:
        raise ValueError("give a number or a range from 2 to 32, such as 2-8")
    return int(found[1]), int(found[2] or found[1])


@dataclass(frozen=True)
class Flag:
    name: str
    help: str
    metavar: str = ""  # empty for a switch
    parse: Callable[[str], Any] = str
    repeats: bool = False

    @property
    def field(self) -> str:
        return self.name.replace("-", "_")

    def argparse_keywords(self) -> dict[str, Any]:
        if not self.metavar:
            return {"action": "store_true", "default": None, "help": self.help}
        action = "append" if self.repeats else "store"
        return {"action": action, "metavar": self.metavar, "help": self.help}


FLAGS = (
    Flag("op", "an op or a pattern such as 'reduce_*'; may repeat", "OP", repeats=True),
    Flag("backend", "auto (default), or a name that `doctor` lists; may repeat", "B", repeats=True),
    Flag(
        "precision",
        "fp32, fp16 or int8; may repeat (default: all that an op has)",
        "P",
        _one_of("fp32", "fp16", "int8"),
        repeats=True,
    ),
    Flag("examples", f"judged cases an op (default {DEFAULT_EXAMPLES})", "N", positive_integer),
    Flag(
        "screen",
        f"cases an op to judge by their networks (default {DEFAULT_SCREEN}; 0 for none)",
        "N",
        _count,
    ),
    Flag("seed", 'a number (default 0) or "random"', "S", _seed),
    Flag("report", "the folder for index.html, results.json and the findings", "DIR"),
    Flag("against", "fail only on what this Python, source or revision gets right", "BASE", _path),
    Flag("paddle-source", "Paddle 3's source, whose converters are tested", "DIR", _path),
    Flag("timing-cache", "where TensorRT's timings are kept (default: in ~/.cache)", "DIR", _path),
    Flag("no-timing-cache", "let TensorRT time its kernels anew in each build"),
    Flag("baseline", f"the accepted findings (default: {BASELINE}, if there)", "DIR", _path),
    Flag("no-baseline", "use no baseline folder"),
    Flag("no-known-bugs", "report the op modules' known bugs as new findings"),
    Flag("skip-known-bugs", "run neither the pinned cases of known bugs nor cases that match them"),
    Flag("require-judged", "exit 3 if any op or file is left without a verdict"),
    Flag("no-history", "neither try nor record the findings of earlier scans"),
    Flag("time-budget", "scan in rounds until this much time has passed", "T", _positive_duration),
    Flag(
        "shrink-runs",
        "cases to run to make a failing case smaller (default 60; without a GPU, ops and passes "
        "are removed to the end)",
        "N",
        positive_integer,
    ),
    Flag("shrink-budget", "the most time for that (default 30s; 0 for none)", "T", _duration),
    Flag("timeout", "time after which a case has hung (default 300s)", "T", _positive_duration),
    Flag("shard", "run the K-th of N equal shares of the ops", "K/N", _shard),
    Flag("reference", "where native Paddle runs: cpu (default) or gpu", "D", _one_of("cpu", "gpu")),
    Flag("no-crash-survival", "replace a worker after every crash, also after a failed build's"),
    Flag("graphs", "scan random graphs, which each have one of the ops that are given"),
    Flag("size", "the number of ops in a random graph (default 2-8)", "N-M", _size),
    Flag("compat", "collect modules written for Paddle's in-tree harness"),
    Flag("strengthen", "give in-tree modules signed, distinct values and more shapes"),
)
_EXCLUSIVE = (
    ("no-known-bugs", "skip-known-bugs"),
    ("against", "skip-known-bugs"),
    ("baseline", "no-baseline"),
    ("timing-cache", "no-timing-cache"),
)


def parse_options(given: Mapping[str, Any], prefix: str = "--") -> Options:
    """Options from their texts, by field name. An empty or missing value keeps the default."""
    values: dict[str, Any] = {}
    for flag in FLAGS:
        raw = given.get(flag.field)
        if raw is None or raw is False or raw == []:
            continue
        texts = raw if flag.repeats else [raw]
        parsed = []
        for text in texts:
            try:
                parsed.append(flag.parse(text) if flag.metavar else True)
            except ValueError as error:
                raise UsageError(f"{prefix}{flag.name} {text!r}: {error}") from None
        values[flag.field] = tuple(dict.fromkeys(parsed)) if flag.repeats else parsed[0]
    for pair in _EXCLUSIVE:
        if all(name.replace("-", "_") in values for name in pair):
            raise UsageError(f"give {prefix}{pair[0]} or {prefix}{pair[1]}, not both")
    return Options(**values)

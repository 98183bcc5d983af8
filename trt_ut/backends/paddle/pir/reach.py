"""Follows a conversion line by line: what it reaches, and which line adds each layer."""

from __future__ import annotations

import contextlib
import sys
import traceback
from collections.abc import Callable, Collection, Iterator
from functools import lru_cache
from pathlib import Path
from types import FrameType
from typing import Any

from ....core.results import Converter
from ....network.data import CodeLine
from ...packages import require
from .source import PACKAGE, Function, changed_lines, functions

_REMEDY = "Run: pip install coverage"
Stack = tuple[CodeLine, ...]
_Arc = tuple[int, int]  # from a line to the next. A function's negated first line is its outside.


class ConverterReach:
    """A line is written as "12", and a branch as "12>15", or "12>exit"."""

    def __init__(self, package: Path) -> None:
        self._functions = functions(package)
        self._files = {str(package / each.file): each.file for each in self._functions}
        coverage = require("coverage", _REMEDY).Coverage(data_file=None, config_file=False)
        reporter = require("coverage.python", _REMEDY).PythonFileReporter
        self._reporters = {name: reporter(path, coverage) for path, name in self._files.items()}
        self._points = lru_cache(1024)(self._translated)
        self._arcs: dict[str, set[_Arc]] = {}
        self._registered = {(each.file, each.name): each for each in self._functions if each.ops}
        self.registered_ops = {op for each in self._functions for op in each.ops}
        self._called: list[Function] = []
        #: Of the last conversion, the calls behind each layer.
        self.stacks: list[Stack] = []

    def converters(self, base: Path | None = None) -> dict[str, Converter]:
        """With nothing reached. `base` is the package before a change."""
        found = {}
        edits = {
            file: changed_lines(Path(path), base / file) if base else set[int]()
            for path, file in self._files.items()
        }
        for each in self._functions:
            reporter = self._reporters[each.file]
            exits, arcs = reporter.exit_counts(), sorted(reporter.arcs())
            body = each.body
            lines = [str(line) for line in sorted(reporter.lines()) if line in body]
            branches = [_branch(*arc) for arc in arcs if arc[0] in body and exits[arc[0]] > 1]
            changed = [line for line in lines if int(line) in edits[each.file]]
            found[each.key] = Converter(
                list(each.ops), len(lines), len(branches), lines + branches, changed, changed
            )
        return found

    @contextlib.contextmanager
    def measuring(self, count_layers: Callable[[], int] = int) -> Iterator[None]:
        self._arcs, self.stacks, self._called = {}, [], []
        stacks, calls = self.stacks, list[tuple[str, int, str]]()

        def note_new_layers() -> None:
            if new := count_layers() - len(stacks):
                stacks.extend([tuple(_code_line(*call) for call in calls)] * new)

        def on_call(frame: FrameType, *_: object) -> Any:
            code = frame.f_code
            if not (file := self._files.get(code.co_filename)):
                return None
            note_new_layers()
            if converter := self._registered.get((file, code.co_name)):
                self._called.append(converter)
            calls.append((file, -code.co_firstlineno, code.co_name))
            return on_step

        def on_step(frame: FrameType, event: str, _: object) -> Any:
            note_new_layers()
            file, last, function = calls[-1]
            if event == "line":
                calls[-1] = file, frame.f_lineno, function
                self._arcs.setdefault(file, set()).add((last, frame.f_lineno))
            elif event == "return":
                self._arcs.setdefault(file, set()).add((last, -frame.f_code.co_firstlineno))
                calls.pop()
            return on_step

        before = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(before)

    def take(self) -> dict[str, frozenset[str]]:
        """By file, what the last conversion reached."""
        arcs, self._arcs = self._arcs, {}
        return {file: self._points(file, frozenset(each)) for file, each in arcs.items()}

    def converter(self, ops: Collection[str]) -> CodeLine | None:
        """Of those that the last conversion called, the last that is for one of the ops."""
        own = [
            each
            for each in self._called
            if any(op.rstrip("_") in ops or op in ops for op in each.ops)
        ]
        last = (own or self._called)[-1:]
        return next((_code_line(each.file, each.first_line, each.name) for each in last), None)

    def calls_of(self, error: Exception) -> Stack:
        steps = ((frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__))
        return tuple(
            _code_line(self._files[code.co_filename], line, code.co_name)
            for code, line in steps
            if code.co_filename in self._files
        )

    def _translated(self, file: str, taken: frozenset[_Arc]) -> frozenset[str]:
        """A statement of several lines goes by its first."""
        arcs = self._reporters[file].translate_arcs(taken)
        return frozenset({str(end) for _, end in arcs if end > 0} | {_branch(*a) for a in arcs})


def _code_line(file: str, line: int, function: str) -> CodeLine:
    return CodeLine(f"{PACKAGE}/{file}", abs(line), function)


def _branch(start: int, end: int) -> str:
    return f"{start}>{end if end > 0 else 'exit'}"

"""The lines and branches of each converter that a conversion reaches."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from pathlib import Path

from ....core.results import Converter
from ...packages import PIR_REMEDY, require
from .source import functions


class ConverterReach:
    """A line is written as "12", and a branch as "12>15", or "12>exit"."""

    def __init__(self, package: Path) -> None:
        self._functions = functions(package)
        files = {each.file: str(package.resolve() / each.file) for each in self._functions}
        self._coverage = require("coverage", PIR_REMEDY).Coverage(
            data_file=None, config_file=False, branch=True, include=list(files.values())
        )
        reporter = require("coverage.python", PIR_REMEDY).PythonFileReporter
        self._reporters = {name: reporter(path, self._coverage) for name, path in files.items()}
        self._taken: dict[str, set[str]] = {}

    def converters(self) -> dict[str, Converter]:
        """With nothing reached."""
        found = {}
        for each in self._functions:
            reporter = self._reporters[each.file]
            exits, arcs = reporter.exit_counts(), sorted(reporter.arcs())
            body = each.body
            lines = [str(line) for line in sorted(reporter.lines()) if line in body]
            branches = [_branch(*arc) for arc in arcs if arc[0] in body and exits[arc[0]] > 1]
            found[each.key] = Converter(list(each.ops), len(lines), len(branches), lines + branches)
        return found

    @contextlib.contextmanager
    def measuring(self) -> Iterator[None]:
        self._coverage.erase()
        self._coverage.start()
        try:
            yield
        finally:
            self._coverage.stop()
            data = self._coverage.get_data()
            for file, reporter in self._reporters.items():
                arcs = reporter.translate_arcs(data.arcs(reporter.filename) or ())
                self._taken[file] = {str(end) for _, end in arcs} | {_branch(*arc) for arc in arcs}

    def take(self) -> dict[str, set[str]]:
        """By file, what the last conversion reached."""
        taken, self._taken = self._taken, {}
        return {file: points for file, points in taken.items() if points}


def _branch(start: int, end: int) -> str:
    return f"{start}>{end if end > 0 else 'exit'}"

"""The report folder on disk. Only files that trt_ut wrote are ever replaced or deleted."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import re
import weakref
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ..bugs.upgrade import upgrade_results
from ..core.case import Case
from ..core.errors import UsageError
from ..core.files import CaseText, file_name, parse_case, read_json_text, write_whole
from ..core.results import FORMAT, Finding, Results, decode, encode
from .html import render_html
from .packing import MAX_FILE_BYTES
from .reproducer import reproducer_script, script_data
from .summary import render_summary
from .text import replay_command

RESULTS, PAGE, MANIFEST = "results.json", "index.html", ".trt_ut-files.json"
FINDINGS, SUMMARY = "findings", "summary.md"
_OWN_NAME = re.compile(
    r"index\.html|results\.json|summary\.md|(findings|harvest)/[a-z0-9_-]+\.(json|py|npz)"
)


class ReportFolder:
    """The manifest holds the digests of what was written, so a file edited since is the user's."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._cases: dict[str, Case] = {}
        with self._errors():
            path.mkdir(parents=True, exist_ok=True)
            self._lock()
            self._written = self._read_manifest()
            for name in (RESULTS, PAGE):
                if os.path.lexists(path / name) and not self._is_ours(name):
                    raise UsageError(
                        f"{path / name} exists, and trt_ut did not write it as it is now. "
                        "Move it, or choose another --report folder."
                    )
            if os.path.lexists(path / FINDINGS) and not (path / FINDINGS).is_dir():
                raise UsageError(f"--report {path}: {path / FINDINGS} is not a folder")
            self.had_report = (path / RESULTS).exists()
            self._save_manifest()

    def _lock(self) -> None:
        """Until `finish`, or until this process ends in whatever way."""
        descriptor = os.open(self.path, os.O_RDONLY)
        self._unlock = weakref.finalize(self, os.close, descriptor)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UsageError(
                f"--report {self.path}: another run is writing there. Choose another folder."
            ) from None

    def add_case(self, finding: Finding, case_text: str) -> None:
        """Write a finding's case file, and fill in its path and replay command."""
        finding.id = file_name(finding.id or _digest(case_text.encode())[:8])
        stem = f"{FINDINGS}/{finding.id}"
        while not all(map(self._is_free, (f"{stem}.{end}" for end in ("json", "py", "npz")))):
            stem += "_"
        read = isinstance(case_text, CaseText) and case_text.case
        self._cases[finding.id] = read or parse_case(case_text, finding.case or stem)
        self._write(f"{stem}.json", case_text.rstrip() + "\n")
        finding.case, finding.reproducer, finding.data = f"{stem}.json", "", ""
        finding.replay = replay_command(finding, self.path)

    def add_harvested(self, name: str, case_text: str) -> str:
        stem = f"harvest/{file_name(name.lower())}"
        while not self._is_free(f"{stem}.json"):
            stem += "_"
        self._write(f"{stem}.json", case_text + "\n")
        return f"{stem}.json"

    def add_script(self, finding: Finding) -> None:
        stem, case = finding.case.removesuffix(".json"), self._cases[finding.id]
        if script := reproducer_script(finding, case):
            if data := script_data(case):
                self._write(f"{stem}.npz", data)
                finding.data = f"{stem}.npz"
            self._write(f"{stem}.py", script)
            finding.reproducer = f"{stem}.py"

    def save(self, results: Results) -> None:
        """Write results.json, and remove what an earlier run or a merged finding left behind."""
        self._write(RESULTS, encode(results) + "\n")
        findings = results.every_finding()
        keep = {RESULTS, *(name for f in findings for name in (f.case, f.reproducer, f.data))}
        with self._errors():
            for name in set(self._written) - keep.union(results.harvest):
                if self._is_ours(name):
                    (self.path / name).unlink()
                del self._written[name]
            self._save_manifest()

    def finish(self, results: Results) -> None:
        self.save(results)
        if self._is_free(SUMMARY):
            self._write(SUMMARY, render_summary(results))
        self._write(PAGE, render_html(results, self._cases, self._small_files()))
        self._unlock()

    def _small_files(self) -> dict[str, bytes]:
        """Those of the findings that the page can carry."""
        with self._errors():
            paths = {name: self.path / name for name in self._written if name.startswith(FINDINGS)}
            return {
                name: path.read_bytes()
                for name, path in sorted(paths.items())
                if self._is_ours(name) and path.stat().st_size <= MAX_FILE_BYTES
            }

    def _is_ours(self, name: str) -> bool:
        file = self.path / name
        plain = file.is_file() and not file.is_symlink()
        return plain and _digest(file.read_bytes()) in self._written.get(name, ())

    def _is_free(self, name: str) -> bool:
        return not os.path.lexists(self.path / name) or self._is_ours(name)

    def _write(self, name: str, content: str | bytes) -> None:
        data = content.encode(errors="replace") if isinstance(content, str) else content
        with self._errors():
            # Both digests are on record while the file changes, in case the run is killed.
            self._written[name] = [*self._written.get(name, ())[-1:], _digest(data)]
            self._save_manifest()
            (self.path / name).parent.mkdir(exist_ok=True)
            write_whole(self.path / name, data)

    def _read_manifest(self) -> dict[str, list[str]]:
        try:
            data = (self.path / MANIFEST).read_bytes()
            listed = msgspec.json.decode(data, type=dict[str, list[str]])
        except (FileNotFoundError, msgspec.DecodeError, RecursionError):
            return {}
        return {name: digests for name, digests in listed.items() if _OWN_NAME.fullmatch(name)}

    def _save_manifest(self) -> None:
        write_whole(self.path / MANIFEST, msgspec.json.encode(self._written))

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except FileExistsError as error:
            raise UsageError(f"--report {self.path}: {error.filename} is not a folder") from None
        except OSError as error:
            raise UsageError(f"--report {self.path}: {error.strerror}") from None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _results_file(folder: Path) -> Path:
    return folder if folder.is_file() else folder / RESULTS


def read_results(folder: Path) -> Results:
    text = read_json_text(path := _results_file(folder))
    try:
        version = msgspec.convert(document := msgspec.json.decode(text), _Version).format
        if not 1 <= version <= FORMAT:
            raise UsageError(f"{path}: format: is {version}, but this release reads 1 to {FORMAT}")
        return decode(encode(upgrade_results(document)), Results)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {error}") from None
    except RecursionError:
        raise UsageError(f"{path}: it is nested too deeply to be a results file") from None


def read_case(folder: Path, finding: Finding, index: int) -> CaseText:
    """The case file of the report's finding of that index."""
    path = _results_file(folder)
    file = (path.parent / finding.case).resolve()
    if not file.is_relative_to(path.parent.resolve()):
        raise UsageError(f"{path}: findings[{index}].case: lies outside the report folder")
    text = CaseText(read_json_text(file))
    text.case = parse_case(text, str(file))
    return text


def read_run(folder: Path) -> tuple[Results, dict[int, str]]:
    """A report folder's results, and the text of each finding's case file, by `id(finding)`."""
    results = read_results(folder)
    return results, {
        id(finding): read_case(folder, finding, index)
        for index, finding in enumerate(results.every_finding())
        if finding.case  # else the run was stopped before it had written it
    }


class _Version(msgspec.Struct):
    format: int

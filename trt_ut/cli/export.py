"""`export`: write a finding as a test for Paddle's own suite, or as a standalone script."""

from __future__ import annotations

import difflib
import os
import shlex
from argparse import Namespace
from pathlib import Path

from ..backends.registry import of_source
from ..compat.paddle3.export import paddle_test
from ..core.case import Case
from ..core.errors import EXIT_OK, UsageError
from ..core.files import file_name, write_whole
from ..core.literals import MAX_INLINE_ELEMENTS, too_many_to_write
from ..core.options import Options
from ..core.results import Finding
from ..report.folder import read_case, read_results
from ..report.reproducer import flat_tolerance, reproducer_script, script_data
from ..report.terminal import Terminal

_MARKER = (
    "In Paddle's own suite, it also fails if the marker pass keeps the op out of TensorRT. "
    "If that is your fix, call self.check_marker(expected_result=False) instead."
)


def run(options: Options, given: Namespace) -> int:
    finding, case = _finding(Path(given.folder), given.id)
    of_pir = of_source(finding.backend)
    if given.form == "script":
        files, command = _script(finding, case), "PADDLE_SOURCE=Paddle " * of_pir + "python {}"
    elif of_pir:
        files = _paddle_test(finding, case, options.timeout)
        command = "python -m trt_ut {} --paddle-source Paddle"
    else:
        raise UsageError(
            f"{finding.id} is a finding of {finding.backend}, and TensorRTBaseTest tests only "
            "Paddle 3's converters in Python. Use --as script."
        )
    paths = _write(Path(given.into), files)
    Terminal().say(f"Wrote {' and '.join(map(str, paths))}. To run it:")
    Terminal().say("  " + command.format(shlex.quote(str(paths[0]))))
    if given.form == "paddle-test":
        Terminal().say(_MARKER)
    return EXIT_OK


def _finding(report: Path, name: str) -> tuple[Finding, Case]:
    findings = read_results(report).every_finding()
    ids = [each.id for each in findings]
    if name not in ids:
        near = difflib.get_close_matches(name, ids, 4, 0)
        hint = f"Nearest: {', '.join(near)}." if near else "It has no finding."
        raise UsageError(f"{name}: {report} has no such id. {hint}")
    finding = findings[ids.index(name)]
    if not finding.case:
        raise UsageError(f"{name}: its run was stopped before its case file was written")
    case = read_case(report, finding, ids.index(name)).case
    if not 0 <= finding.feed < len(case.feeds):
        raise UsageError(f"{name}: its case file has lost feed {finding.feed}, which failed")
    return finding, case


def _script(finding: Finding, case: Case) -> dict[str, bytes]:
    if not (script := reproducer_script(finding, case)):
        raise UsageError(f"{finding.id}: {finding.backend} gives no scripts")
    stem, data = file_name(finding.id), script_data(case)
    return {f"{stem}.py": script.encode(errors="replace")} | ({f"{stem}.npz": data} if data else {})


def _paddle_test(finding: Finding, case: Case, timeout: float) -> dict[str, bytes]:
    if too_many_to_write(case.weights, case.feeds[finding.feed]):
        raise UsageError(
            f"{finding.id}: its tensors have over {MAX_INLINE_ELEMENTS:,} elements, which is "
            "too many to write into a test. Use --as script."
        )
    name = f"test_converter_{file_name(finding.id).removeprefix('pd_op_').replace('-', '_')}.py"
    text = paddle_test(finding, case, Path(name), *flat_tolerance(finding, case), timeout)
    return {name: text.encode(errors="replace")}


def _write(folder: Path, files: dict[str, bytes]) -> list[Path]:
    paths = {folder / name: data for name, data in files.items()}
    try:
        for path, data in paths.items():
            if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data):
                raise UsageError(f"{path} exists. Move it, or choose another folder with --into.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, data in paths.items():
            write_whole(path, data)
    except FileExistsError:
        raise UsageError(f"--into {folder}: it is not a folder") from None
    except OSError as error:
        raise UsageError(f"--into {folder}: {error.strerror}") from None
    return list(paths)

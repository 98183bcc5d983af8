"""The built-in op modules and the package's shape."""

import re
import statistics
import subprocess
import sys

from helpers import ROOT

import trt_ut
from trt_ut.authoring.loading import suite_classes, suite_modules
from trt_ut.backends.registry import backend_class
from trt_ut.bugs.entry import Source
from trt_ut.bugs.store import built_in_entries, built_in_folder, case_files, ops_of, read_store
from trt_ut.core.outcomes import KINDS
from trt_ut.execute.executor import drawing_reference

MODULES = suite_modules()


def test_each_module_is_named_after_its_one_op_and_most_are_short():
    assert [(test.op, path) for path, test in suite_classes()] == list(MODULES.items())
    assert len(MODULES) >= 160
    assert statistics.median(len(p.read_text().splitlines()) for p in MODULES.values()) < 40


def test_each_built_in_entry_is_found_by_its_op_and_covers_its_pinned_case():
    entries, uncovered = read_store(built_in_folder(), Source.LISTED), []
    assert [entry.path for entry in entries] == case_files(built_in_folder())
    for entry in entries:
        assert all(entry in built_in_entries(op) for op in ops_of(entry)), entry.path
        assert entry.cause.endswith("."), entry.path
        if (case := entry.pinned_case()).needs_trace:
            case.trace.update(drawing_reference().trace(case) or {})
        uncovered += [] if entry.when(case) else [entry.path.name]
    assert uncovered == []


def test_a_bug_of_a_shared_converter_is_listed_for_its_ops_alone():
    def bugs(op):
        return {entry.bug for entry in built_in_entries(op)}

    assert "dynamic-broadcast" in bugs("logical_xor") & bugs("greater_than")
    assert "dynamic-broadcast" not in bugs("relu") | bugs("*")
    assert "half-outputs" in bugs("relu") & bugs("*")


def test_each_built_in_entry_that_runs_without_a_gpu_has_a_whole_signature():
    for entry in read_store(built_in_folder(), Source.LISTED):
        if not all(backend_class(name).needs_gpu for name in entry.backends):
            outcome, stage, kind, _ = entry.signature
            assert stage and (kind in KINDS or outcome != "mismatch"), entry.path


def test_the_op_modules_say_nothing_of_bugs():
    assert not any(test.known_bugs for _, test in suite_classes())
    assert not list(ROOT.glob("test_cases/**/*.json"))


def test_the_page_of_known_bugs_is_current():
    subprocess.run([sys.executable, ROOT / "tools" / "known_bugs_page.py", "--check"], check=True)


def test_every_public_name_loads():
    assert [name for name in trt_ut.__all__ if not hasattr(trt_ut, name)] == []


def test_each_cause_in_the_newer_converters_names_its_function_and_file():
    for entry in read_store(built_in_folder() / "paddle-75ded06d", Source.LISTED):
        assert re.match(r"In .*\w \(\S+\.(py|cc|h|yaml)\)", entry.cause), entry.path

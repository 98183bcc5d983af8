"""The built-in op modules and the package's shape."""

import itertools
import statistics
import subprocess
import sys
from dataclasses import replace

from helpers import ROOT
from packaging.specifiers import SpecifierSet
from trt_ut.test_cases.versions import PADDLE_2

import trt_ut
from trt_ut.authoring.loading import built_in_entries, suite_classes, suite_modules
from trt_ut.bugs.entry import read_bug
from trt_ut.execute.executor import drawing_reference

MODULES = suite_modules()


def is_of_paddle_3(bug):
    return bug.made_for({"paddle": "3.3.1"}) and "3.3" in SpecifierSet(
        bug.versions.get("paddle", "")
    )


def test_each_module_is_named_after_its_one_op_and_most_are_short():
    assert [(test.op, path) for path, test in suite_classes()] == list(MODULES.items())
    assert len(MODULES) >= 160
    assert statistics.median(len(p.read_text().splitlines()) for p in MODULES.values()) < 40


def test_each_known_bug_matches_its_pinned_case_and_no_case_is_orphaned():
    pinned, unmatched = set(), []
    others = {read_bug(path).op for path in ROOT.glob("test_cases/graphs/known/*.json")}
    for name in (*MODULES, *others):
        for bug in built_in_entries(name):
            pinned.add(ROOT / "test_cases" / bug.path.parents[1].name / "known" / bug.path.name)
            if not PADDLE_2 and not is_of_paddle_3(bug):
                continue  # its predicate may follow the installed Paddle's arithmetic
            if (case := bug.pinned_case()).needs_trace:
                case.trace.update(drawing_reference().trace(case))
            unmatched += [] if bug.when(case) else [bug.path.name]
    assert unmatched == []
    assert pinned == set(ROOT.glob("test_cases/*/known/*.json"))


def test_each_predicate_answers_for_an_op_of_weights_alone():
    """A graph has such a step where it folds constants."""
    raised = set()
    for bugs in map(built_in_entries, MODULES):
        cases = [case for bug in bugs if not (case := bug.pinned_case()).needs_trace]
        for bug, case in itertools.product(bugs, cases):
            weights = {**case.weights, **case.feeds[0]}
            try:
                bug.when(replace(case, weights=weights, feeds=[{}], profile={}, declared_shapes={}))
            except Exception as error:
                raised.add(f"{bug.path.name}: {error!r}")
    assert raised == set()


def test_the_page_of_known_bugs_is_current():
    subprocess.run([sys.executable, ROOT / "tools" / "known_bugs_page.py", "--check"], check=True)


def test_every_public_name_loads():
    assert [name for name in trt_ut.__all__ if not hasattr(trt_ut, name)] == []

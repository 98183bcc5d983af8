"""What users wrote for release 0.1, and what it stored for them."""

import json
import re
import shutil

import pytest
from helpers import ROOT, environment, results_in, trt_ut


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests" / "data" / "release-0.1", tmp_path / "user")


def scan(folder, *arguments):
    env = environment(PYTHONPATH=str(folder))
    return trt_ut("test_mine.py", "--backend=released", *arguments, cwd=folder, env=env)


def holds(new, old):
    """Whether all of the old data is in the new, which may have more keys."""
    if isinstance(old, dict):
        return all(holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_an_op_module_and_a_backend_give_the_same_outcomes_into_the_old_folder(folder):
    before = results_in(folder / "report")
    assert scan(folder, "--examples=10", "--report=report").returncode == 1
    after = results_in(folder / "report")
    assert after["versions"]["trt_ut"] != before["versions"]["trt_ut"]
    for key in ("known", "outcome", "cause"):
        assert [each[key] for each in after["findings"]] == [f[key] for f in before["findings"]]


def test_a_seed_draws_the_same_pool_though_it_is_ranked_anew(folder):
    def failures(report):
        return {each.get("detail", "") for each in results_in(folder / report)["ops"][0]["tried"]}

    scan(folder, "--examples=300", "--no-known-bugs", "--shrink-budget=0", "--report=out")
    before = {re.sub(r"(\S+) for (\S+)", r"got \1, expected \2", f) for f in failures("report")}
    assert len(before) > 2 and before <= failures("out")


def test_a_report_folder_opens_whole(folder):
    before = results_in(folder / "report")
    assert trt_ut("report", "report", cwd=folder).returncode == 1
    assert holds(results_in(folder / "report"), before)


def test_the_cache_brings_back_its_finding(folder):
    (stored,) = (folder / "cache").rename(folder / ".trt_ut_cache").iterdir()
    earlier = json.loads(stored.read_text())["finding"]
    assert scan(folder, "--examples=1", "--seed=5", "--report=out").returncode == 1
    (finding,) = [each for each in results_in(folder / "out")["findings"] if not each["known"]]
    assert finding["id"] == earlier["id"]
    assert finding["trigger"]["statement"] == earlier["trigger"]["statement"]


def test_a_pasted_entry_still_accepts_its_finding(folder):
    (finding,) = [each for each in results_in(folder / "report")["findings"] if not each["known"]]
    shutil.copy(folder / "report" / finding["case"], folder / "known")
    with (folder / "test_mine.py").open("a") as module:
        module.write(f"\nTestScale.known_bugs += [{finding['known_bug_entry']}]\n")
    assert scan(folder, "--examples=10", "--report=out").returncode == 0

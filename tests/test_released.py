"""What users wrote for releases 0.1 and 0.2, and what those stored for them."""

import json
import re
import shutil

import pytest
from helpers import ROOT, environment, results_in, trt_ut


@pytest.fixture(params=["release-0.1", "release-0.2"])
def folder(request, tmp_path):
    """The op module and the backend are the same for both."""
    stored = shutil.copytree(ROOT / "tests" / "data" / request.param, tmp_path / "user")
    ignored = shutil.ignore_patterns("report", "cache")
    shutil.copytree(ROOT / "tests/data/release-0.1", stored, ignore=ignored, dirs_exist_ok=True)
    return stored


def today(finding):
    """An old finding in today's keys, less those that only repeated others."""
    kept = {k: v for k, v in finding.items() if k not in ("known", "signature", "known_bug_entry")}
    kept["status"], kept["error"] = "known" if finding["known"] else "new", kept.pop("said", "")
    return kept


def scan(folder, *arguments):
    env = environment(PYTHONPATH=str(folder))
    return trt_ut(
        "test_mine.py", "--backend=released", "--no-baseline", *arguments, cwd=folder, env=env
    )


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
    for key in ("status", "outcome", "cause"):
        assert [f[key] for f in after["findings"]] == [today(f)[key] for f in before["findings"]]


def test_a_seed_draws_the_same_pool_though_it_is_ranked_anew(folder):
    def failures(report):
        return {each.get("detail", "") for each in results_in(folder / report)["ops"][0]["tried"]}

    scan(folder, "--examples=300", "--no-known-bugs", "--shrink-budget=0", "--report=out")
    before = {re.sub(r"(\S+) for (\S+)", r"got \1, expected \2", f) for f in failures("report")}
    assert len(before) > 2 and before <= failures("out")


def test_a_report_folder_opens_whole(folder):
    before = results_in(folder / "report")
    assert trt_ut("report", "report", cwd=folder).returncode == 1
    before |= {"format": 2, "findings": [*map(today, before["findings"])]}
    assert holds(results_in(folder / "report"), {"backends": [before.pop("backend")], **before})


def test_the_cache_brings_back_its_finding(folder):
    (stored,) = (folder / "cache").rename(folder / ".trt_ut_cache").iterdir()
    earlier = json.loads(stored.read_text())["finding"]
    assert scan(folder, "--examples=1", "--seed=5", "--report=out").returncode == 1
    (finding,) = [each for each in results_in(folder / "out")["findings"] if not each["bug"]]
    assert finding["id"] == earlier["id"] and finding["shrinking"]["finished"]
    assert finding["trigger"]["needs"] == earlier["trigger"]["needs"]


def test_a_pasted_entry_still_accepts_its_finding(folder):
    (finding,) = [each for each in results_in(folder / "report")["findings"] if not each["known"]]
    shutil.copy(folder / "report" / finding["case"], folder / "known")
    with (folder / "test_mine.py").open("a") as module:
        module.write(f"\nTestScale.known_bugs += [{finding['known_bug_entry']}]\n")
    assert scan(folder, "--examples=10", "--report=out").returncode == 0


@pytest.mark.parametrize("folder", ["release-0.2"], indirect=True)
def test_a_baseline_still_accepts_its_finding_and_takes_more(folder):
    env, given = environment(PYTHONPATH=str(folder)), ["--backend=released", "--report=out"]
    done = trt_ut("test_mine.py", *given, "--examples=10", cwd=folder, env=env)
    assert done.returncode == 0 and "2 known bugs" in done.stdout
    assert "there already" in trt_ut("baseline", "accept", "report", cwd=folder).stdout
    assert "It adds one." in trt_ut("baseline", "list", cwd=folder).stdout

"""Later rounds of a time budget draw only the candidates that they run."""

import itertools
import random
from collections import Counter

import pytest
from helpers import built_in, cli, results_in, trt_ut, write_module

from trt_ut.core.files import dump_case
from trt_ut.generate.candidates import POOL
from trt_ut.generate.kinds import RESERVED


def candidates(recalled=()):
    found = built_in("gather", seed=3).candidates()
    found.recalled = list(recalled)
    return found


def whole(chosen):
    return [(dump_case(each.case), each.choices) for each in chosen]


@pytest.fixture(scope="module")
def ranked():
    found = candidates()
    found.first_pool()
    return found


@pytest.mark.parametrize("seed", range(12))
def test_a_recalled_ranking_gives_the_same_candidates_without_the_pool(ranked, seed):
    rng = random.Random(seed)
    stop = rng.randint(1, len(ranked.ranking)) if seed else len(ranked.ranking)
    start = rng.randrange(max(stop - 8, 0), stop)
    later = candidates(ranked.ranking)
    later.prepare(stop)
    assert whole(later.between(start, stop)) == whole(ranked.first_pool()[start:stop])
    assert not later.drawn


def test_ranks_past_a_recalled_pool_come_from_the_next_pool(ranked):
    start, stop = len(ranked.ranking) - 2, len(ranked.ranking) + 2
    found = whole(candidates(ranked.ranking).between(start, stop))
    assert len(found) == 4 and found == whole(itertools.islice(ranked, start, stop))


def test_a_ranking_that_names_a_rejected_draw_is_set_aside():
    target = built_in("conv2d", precision=("int8",))
    other = target.candidates()
    kept = {each.place for each in other._draw(0, range(POOL))}
    other.recalled = [min(set(range(POOL)) - kept), min(kept)]
    assert whole(other.between(0, 2)) == whole(target.candidates().first_pool()[:2])


SOURCE = """
    import os
    import time
    from pathlib import Path

    def wait_until_another_process_has_a():
        # Left alone, each process may happen to keep its own ops.
        for _ in range(600):
            lines = Path("draws.log").read_text().splitlines()
            if {line for line in lines if line.startswith("a")} != {f"a {os.getpid()}"}:
                return
            time.sleep(0.1)

    class Base(t.TrtLayerAutoScanTest):
        def sample_program(self, draw):
            with open("draws.log", "a") as log:
                print(self.op, os.getpid(), file=log)
            if self.op == "b" and Path("hand-over").exists():
                wait_until_another_process_has_a()
            x = draw(t.tensors(rank=(1, 3), dtypes="float32"))
            op = t.OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, {"scale": 2.0, "bias": 0.0})
            return t.ProgramConfig([op], {"x": x}, ["y"])

    for name in "abcdef":
        globals()["Test" + name] = type("Test" + name, (Base,), {"op": name})
"""


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_process_draws_a_pool_once_at_most_and_not_one_that_another_has_ranked(tmp_path, jobs):
    module = write_module(tmp_path, "six", SOURCE)
    if jobs == "2":
        (tmp_path / "hand-over").touch()
    arguments = ["--backend=faulty", "--time-budget=1h", "--examples=48", "--report=out"]
    assert trt_ut(module, *arguments, "-j", jobs, cwd=tmp_path).returncode == 0
    draws = Counter((tmp_path / "draws.log").read_text().splitlines()).values()  # by op and process
    assert max(draws) <= POOL + len(RESERVED) + 48
    assert any(count < POOL for count in draws) == (jobs == "2")
    for op in results_in(tmp_path / "out")["ops"]:
        assert [tried["rank"] for tried in op["tried"]] == list(range(48))


def test_rounds_report_the_same_shares_and_outcomes_as_one_scan(tmp_path):
    def scan(folder, *more):
        arguments = ["--op=cumsum", "--backend=onnxruntime", "--no-history", "-j1", *more]
        assert cli(*arguments, f"--report={folder}", cwd=tmp_path).returncode == 0
        (op,) = results_in(tmp_path / folder)["ops"]
        outcomes = {tried["rank"]: tried["outcome"] for tried in op["tried"]}
        return {bug["cause"]: bug["share"] for bug in op["known_bugs"]}, outcomes

    shares, outcomes = scan("plain", "--examples=24")
    round_shares, round_outcomes = scan("rounds", "--examples=24", "--time-budget=1h")
    assert round_shares == shares and max(shares.values()) > 0
    assert round_outcomes.items() <= outcomes.items() and max(round_outcomes) >= 12

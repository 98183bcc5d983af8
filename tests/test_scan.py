"""The scan of one op: budgets, known bugs, grouping, shrinking and history."""

from dataclasses import replace

import pytest
from faulty_backends import bias
from helpers import start, unary_case

import trt_ut as t
from trt_ut.bugs.history import History
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.options import Options
from trt_ut.core.results import OpReport
from trt_ut.engine import scan as engine
from trt_ut.engine.budget import budgets
from trt_ut.engine.events import Finished, Found, Judged, Started
from trt_ut.mutation.sharpness import measure
from trt_ut.report.recorder import record
from trt_ut.report.verdict import op_status, problems
from trt_ut.targets.op_module import OpTarget
from trt_ut.triage.attribution import attribute
from trt_ut.triage.causes import joined


@pytest.fixture(scope="module")
def executor(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULTY_MARKER", str(tmp_path_factory.mktemp("marker") / "failed"))
        with start("faulty") as executor:
            yield executor


def scale_module(*faults, **members):
    class Scale(t.TrtLayerAutoScanTest):
        op = "scale"

        def sample_program(self, draw):
            fault, factor = draw.choice(*faults), draw.choice(1.0, 2.0, -0.5)
            x = draw(t.tensors(rank=(1, 4), dtypes="float32"))
            return self.program(X=x, scale=factor, bias=bias(fault))

    return type("Scale", (Scale,), members)


def scan(executor, module, history=None, **options):
    options = Options(**{"examples": 12, **options})
    events = engine.scan(OpTarget(module, options), executor, options, 0, history)
    report = record(events, OpReport())
    return report.ops[0], report


def known_bug(tmp_path, pinned, matching, outcome="mismatch", **keywords):
    path = tmp_path / "pinned.json"
    path.write_text(dump_case(unary_case("scale", [1.0], scale=1.0, bias=bias(pinned))))
    biases = [bias(fault) for fault in matching]
    return t.KnownBug(
        backend="faulty",
        outcome=outcome,
        when=lambda case: case.attrs["bias"] in biases,
        cause="adds one",
        case=str(path),
        **keywords,
    )


def test_declined_and_blocked_cases_do_not_use_up_examples(executor):
    op, report = scan(executor, scale_module("none", "none", "decline", "block"))
    assert op.outcomes["pass"] == 12 and op.outcomes["declined"] and op.outcomes["blocked"]
    assert op.comparisons >= 8 * 12
    assert op_status(op, report.findings) == "passed"


@pytest.mark.parametrize("fault", ["decline", "block"])
def test_an_op_with_nothing_judged_is_a_skip_and_its_top_up_is_bounded(executor, fault):
    op, report = scan(executor, scale_module(fault))
    assert op_status(op, report.findings) == "skipped"
    assert sum(op.outcomes.values()) <= 48 and op.comparisons == 0


def test_a_decline_fails_where_the_op_must_convert(executor):
    module = scale_module("none", "decline", must_convert=lambda self, case: case.dynamic)
    (finding,) = scan(executor, module)[1].findings
    assert (finding.outcome, finding.mode) == ("declined", "dynamic")


def test_invalid_cases_fail_the_op(executor):
    def sample_program(self, draw):
        return self.program(X=draw(t.tensors(rank=2)), axis=5)

    op, _ = scan(executor, scale_module("none", op="softmax", sample_program=sample_program))
    assert "native Paddle rejected" in problems(op)[0]


def test_each_bug_is_one_small_finding_with_its_trigger(executor):
    module = scale_module("none", "none", "values", "shape", "segfault")
    op, report = scan(executor, module, examples=20)
    by_bias = {finding.features["bias"]: finding for finding in report.findings}
    assert len(report.findings) == 3
    assert sum(finding.count for finding in report.findings) == 20 - op.outcomes["pass"]
    for fault in ("values", "shape", "segfault"):
        finding = by_bias[str(bias(fault))]
        case = parse_case(report.cases[finding.id])
        assert len(case.feeds) == 1 and case.feeds[0]["x"].size <= 2
        assert executor.judge(case, "faulty").outcome == finding.outcome
        assert finding.shrinking.finished and not finding.flaky
        assert finding.trigger.statement.startswith("needs bias")
        assert "0.0" in finding.trigger.passes_with["bias"] and finding.trigger(case)
        assert not finding.trigger(unary_case("scale", [1.0], scale=1.0, bias=0.0))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_shrinking_does_not_drift_to_a_bug_that_every_small_case_has(seed):
    class Cumsum(t.TrtLayerAutoScanTest):
        op = "cumsum"

        def sample_program(self, draw):
            reverse, exclusive = draw.flag(3), draw.flag(3)
            x = draw(t.tensors(rank=(1, 4), dtypes=("float32", "int32")))
            return self.program(X=x, axis=draw.axis(x.rank), reverse=reverse, exclusive=exclusive)

    with start("faulty-cumsum") as executor:
        _, report = scan(executor, Cumsum, seed=seed, precision=("fp32",), examples=25)
    needs = sorted(finding.trigger.statement.partition(";")[0] for finding in report.findings)
    assert needs == ["needs X.rank=1", "needs exclusive=True", "needs reverse=True"]


def test_a_failure_that_does_not_recur_is_flaky_and_still_reported(executor):
    (finding,) = scan(executor, scale_module("once"))[1].findings
    assert finding.flaky and not finding.known


def test_when_the_shrink_budget_runs_out_a_failing_case_is_kept(executor):
    report = scan(executor, scale_module("abort"), examples=1, shrink_budget=0.02)[1]
    (finding,) = report.findings
    assert not finding.shrinking.finished
    assert executor.judge(parse_case(report.cases[finding.id]), "faulty").outcome == "crash"


def test_a_known_bug_gets_its_pinned_case_and_two_more(executor, tmp_path):
    module = scale_module("none", "values", known_bugs=[known_bug(tmp_path, "values", ["values"])])
    op, report = scan(executor, module)
    assert op.outcomes == {"mismatch": 3, "pass": 10}
    assert op_status(op, report.findings) == "known"
    assert op.known_bugs[0].status == "reproduced" and 0.4 < op.known_bugs[0].share < 0.6
    assert len(parse_case(report.cases[report.findings[0].id]).feeds) == 1  # the pinned case
    op, report = scan(executor, module, no_known_bugs=True)
    assert op_status(op, report.findings) == "failed"


def test_skipping_known_bugs_runs_none_of_their_cases_and_hides_no_other(executor, tmp_path):
    bugs = [known_bug(tmp_path, "values", ["values"])]
    op, _ = scan(executor, scale_module("none", "values", known_bugs=bugs), skip_known_bugs=True)
    assert op.outcomes == {"pass": 12} and op.known_bugs[0].status == "not-run"
    module = scale_module("none", "values", "build", known_bugs=bugs)
    findings = scan(executor, module, skip_known_bugs=True, shrink_budget=0)[1].findings
    assert {(finding.outcome, finding.known) for finding in findings} == {("build-error", False)}
    rounds = budgets(Options(time_budget=600, skip_known_bugs=True))
    assert not any(each.pinned or each.known for each in rounds)


def test_a_known_bug_of_other_versions_does_not_apply(executor, tmp_path):
    bug = known_bug(tmp_path, "values", ["values"], versions={"faulty": "<1"})
    op, report = scan(executor, scale_module("values", known_bugs=[bug]))
    assert op_status(op, report.findings) == "failed"


def test_a_fixed_bug_fails_the_scan_and_a_wide_predicate_warns(executor, tmp_path):
    op, _ = scan(
        executor,
        scale_module("none", "slow", known_bugs=[known_bug(tmp_path, "none", ["none"])]),
        examples=4,
    )
    assert "delete the known bug" in op.problems[0] and not op.warnings
    wide = known_bug(tmp_path, "values", ["none", "values"])
    op, _ = scan(executor, scale_module("none", "slow", known_bugs=[wide]), examples=4)
    assert "too wide" in op.warnings[0] and not op.problems


def test_a_matching_case_that_fails_otherwise_is_new(executor, tmp_path):
    bug = known_bug(tmp_path, "values", ["values", "build"])
    findings = scan(executor, scale_module("none", "build", known_bugs=[bug]))[1].findings
    assert {(f.outcome, f.known) for f in findings} == {("mismatch", True), ("build-error", False)}


def test_a_pinned_case_that_fails_otherwise_is_new_unless_an_entry_foresees_that(
    executor, tmp_path
):
    crash = known_bug(tmp_path, "values", ["values"], "crash")
    for bugs, known in (([crash], False), ([crash, replace(crash, outcome="mismatch")], True)):
        findings = scan(executor, scale_module("none", known_bugs=bugs), examples=1)[1].findings
        assert [(each.outcome, each.known) for each in findings] == [("mismatch", known)]


def test_a_new_finding_does_not_shrink_into_a_known_bug(executor, tmp_path):
    low = replace(known_bug(tmp_path, "values", []), when=lambda case: case.input("X").rank < 3)
    findings = scan(executor, scale_module("values", known_bugs=[low]))[1].findings
    assert [each.features["X.rank"] for each in findings if not each.known] == ["3"]


def test_the_next_scan_tries_earlier_findings_until_they_pass(executor, tmp_path):
    history = History(tmp_path)
    first = scan(executor, scale_module("none", "values"), history)[1]
    history.update(first)
    second = scan(executor, scale_module("none"), history)[1]
    assert [finding.id for finding in second.findings] == [first.findings[0].id]
    case = parse_case(first.cases[first.findings[0].id])
    mended = replace(case, ops=[replace(case.op, attrs={**case.attrs, "bias": 0.0})])
    first.cases[first.findings[0].id] = dump_case(mended)
    history.update(first)
    history.update(scan(executor, scale_module("none"), history)[1])
    assert list(history.entries("scale")) == []


def test_an_unshrunk_finding_says_so_and_is_shrunk_by_the_next_scan(executor, tmp_path):
    history, module = History(tmp_path), scale_module("none", "values")
    first = scan(executor, module, history, shrink_budget=0)[1]
    assert "a guess" in first.findings[0].trigger.statement
    history.update(first)
    (finding,) = scan(executor, module, history)[1].findings
    assert finding.shrinking.finished and "a guess" not in finding.trigger.statement


def test_rounds_cover_the_ranked_list_once_and_the_first_does_not_shrink():
    rounds = budgets(Options(time_budget=600, examples=30))
    assert [rank for each in rounds for rank in range(each.start, each.stop)] == list(range(30))
    assert rounds[0].stop == 2 and rounds[0].shrinking.seconds == 0 < rounds[1].shrinking.seconds
    assert [each.pinned for each in rounds] == [False, True, False, False, False]
    assert [each.pinned for each in budgets(Options(time_budget=600, examples=1))] == [True]


PASSES = "Paddle's rewriting passes"


@pytest.mark.parametrize(
    ("seen", "fault"),
    [
        (("mismatch", "pass", "pass"), f"Paddle's TensorRT converter or {PASSES}"),
        (("pass", "mismatch", "mismatch"), "Paddle2ONNX"),
        (("pass", "crash", "pass"), "TensorRT's ONNX parser"),
        (("mismatch", "mismatch", "pass"), "TensorRT"),
        (("mismatch", "skipped", "pass"), f"Paddle's TensorRT converter or {PASSES} or TensorRT"),
        (
            ("mismatch", "skipped", "mismatch"),
            "Paddle's TensorRT converter and Paddle2ONNX; "
            "or else native Paddle, since no backend agrees with it",
        ),
        (("mismatch", "declined", "skipped"), ""),
    ],
)
def test_blame(seen, fault):
    backends = ("paddle-trt", "onnx-trt", "onnxruntime")
    assert attribute(dict(zip(backends, map(t.Outcome, seen), strict=True))) == fault


def test_mutation_names_what_a_blunt_module_misses(executor):
    class Blunt(t.TrtLayerAutoScanTest):
        op = "cumsum"
        no_effect = {"flatten": "a test", "reverse": "untrue"}

        def sample_program(self, draw):
            x = t.TensorConfig((2, 3), values=t.Values(low=0))
            return self.program(X=x, axis=draw.integer(0, 1), reverse=draw.flag())

    target = OpTarget(Blunt, Options())
    cases = [each.case for each in target.candidates().first_pool()[:10]]
    result = measure(target, cases, executor)
    assert (result.caught, list(result.excused)) == (["axis", "reverse"], ["flatten"])
    assert result.needless_excuses == ["reverse"]
    missed = {text.partition(":")[0] for text in result.missed}
    assert missed == {"negative axis", "exclusive", "negative values", "changing shapes"}


def test_a_scan_yields_its_events_in_order(executor):
    options = Options(examples=4, shrink_budget=0)
    target = OpTarget(scale_module("values"), options)
    kinds = list(map(type, engine.scan(target, executor, options)))
    assert kinds == [Started, *[Judged] * 4, Found, Finished]


def test_a_ctrl_c_that_lands_between_two_events_loses_no_finding(executor):
    def interrupt(_, event):
        if isinstance(event, Judged):
            raise KeyboardInterrupt

    report, target = OpReport(), OpTarget(scale_module("values"), Options())
    with pytest.raises(KeyboardInterrupt):
        record(engine.scan(target, executor, Options()), report, interrupt)
    assert len(report.findings) == 1 and report.ops[0].cut_short


def test_a_failure_that_only_a_used_worker_shows_is_flaky(executor):
    executor.judge(unary_case("scale", [1.0], scale=1.0, bias=0.0), "faulty")
    findings = scan(executor, scale_module("stale"), examples=2)[1].findings
    assert findings and all(finding.flaky for finding in findings)


@pytest.mark.parametrize(("fault", "fresh"), [("build", 0), ("dtype", 0), ("values", 1)])
def test_only_a_failure_that_may_be_stale_costs_a_fresh_worker(monkeypatch, fault, fresh):
    with start("faulty") as executor:
        asked, judge = [], executor.judge
        monkeypatch.setattr(
            executor, "judge", lambda *a, **k: asked.append(k.get("fresh")) or judge(*a, **k)
        )
        (finding,) = scan(executor, scale_module(fault), examples=1)[1].findings
    assert (finding.flaky, asked.count(True)) == (False, fresh)


def test_two_errors_of_an_op_are_one_cause_only_if_shrinking_found_no_suspect(executor):
    faults = ("build", "run")
    findings = [scan(executor, scale_module(f), examples=3)[1].findings[0] for f in faults]
    assert len(joined(findings)) == 1
    findings[0].shrinking.finished = False
    assert len(joined(findings)) == 2

"""The scan of one op: budgets, known bugs, grouping, shrinking and history."""

from dataclasses import replace

import pytest
from faulty_backends import bias
from helpers import unary_case

import trt_ut as t
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.results import OpReport
from trt_ut.engine.budget import budgets
from trt_ut.engine.options import Options
from trt_ut.engine.scan import scan_op
from trt_ut.execute.executor import Lab
from trt_ut.mutation.sharpness import measure
from trt_ut.report.verdict import op_status, problems
from trt_ut.targets.op_module import Subject
from trt_ut.triage.attribution import blame
from trt_ut.triage.history import History


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAULTY_MARKER", str(tmp_path_factory.mktemp("marker") / "failed"))
        with Lab(["faulty"]) as lab:
            yield lab


def scale_module(*faults, **members):
    class Scale(t.TrtLayerAutoScanTest):
        op = "scale"

        def sample_program(self, draw):
            fault, factor = draw.choice(*faults), draw.choice(1.0, 2.0, -0.5)
            x = draw(t.tensors(rank=(1, 4), dtypes="float32"))
            return self.program(X=x, scale=factor, bias=bias(fault))

    return type("Scale", (Scale,), members)


def scan(lab, module, history=None, **options):
    report, options = OpReport(), Options(**{"examples": 12, **options})
    known = not options.no_known_bugs
    scan_op(Subject(module), lab, budgets(options)[0], report, known_bugs=known, history=history)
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


def test_declined_and_blocked_cases_do_not_use_up_examples(lab):
    op, report = scan(lab, scale_module("none", "none", "decline", "block"))
    assert op.outcomes["pass"] == 12 and op.outcomes["declined"] and op.outcomes["blocked"]
    assert op.comparisons >= 8 * 12
    assert op_status(op, report.findings) == "passed"


@pytest.mark.parametrize("fault", ["decline", "block"])
def test_an_op_with_nothing_judged_is_a_skip_and_its_top_up_is_bounded(lab, fault):
    op, report = scan(lab, scale_module(fault))
    assert op_status(op, report.findings) == "skipped"
    assert sum(op.outcomes.values()) <= 48 and op.comparisons == 0


def test_a_decline_fails_where_the_op_must_convert(lab):
    module = scale_module("none", "decline", must_convert=lambda self, case: case.dynamic)
    (finding,) = scan(lab, module)[1].findings
    assert (finding.outcome, finding.mode) == ("declined", "dynamic")


def test_invalid_cases_fail_the_op(lab):
    def sample_program(self, draw):
        return self.program(X=draw(t.tensors(rank=2)), axis=5)

    op, _ = scan(lab, scale_module("none", op="softmax", sample_program=sample_program))
    assert "native Paddle rejected" in problems(op)[0]


def test_each_bug_is_one_small_finding_with_its_trigger_and_a_working_entry(lab):
    module = scale_module("none", "none", "values", "shape", "segfault")
    op, report = scan(lab, module, examples=20)
    by_bias = {finding.features["bias"]: finding for finding in report.findings}
    assert len(report.findings) == 3
    assert sum(finding.count for finding in report.findings) == 20 - op.outcomes["pass"]
    for fault in ("values", "shape", "segfault"):
        finding = by_bias[str(bias(fault))]
        case = parse_case(report.cases[finding.id])
        assert len(case.feeds) == 1 and case.feeds[0]["x"].size <= 2
        assert lab.judge(case, "faulty").outcome == finding.outcome
        assert finding.shrinking.finished and not finding.flaky
        assert "passes with bias=0.0" in finding.trigger.statement
        (entry,) = eval(finding.known_bug_entry, {"t": t})
        assert entry.when(case)
        assert not entry.when(unary_case("scale", [1.0], scale=1.0, bias=0.0))


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_shrinking_does_not_drift_to_a_bug_that_every_small_case_has(seed):
    class Cumsum(t.TrtLayerAutoScanTest):
        op = "cumsum"

        def sample_program(self, draw):
            reverse, exclusive = draw.flag(3), draw.flag(3)
            x = draw(t.tensors(rank=(1, 4), dtypes=("float32", "int32")))
            return self.program(X=x, axis=draw.axis(x.rank), reverse=reverse, exclusive=exclusive)

    report = OpReport()
    with Lab(["faulty-cumsum"]) as lab:
        scan_op(Subject(Cumsum, seed, ["fp32"]), lab, budgets(Options())[0], report)
    needs = sorted(finding.trigger.statement.partition(";")[0] for finding in report.findings)
    assert needs == ["needs X.rank=1", "needs exclusive=True", "needs reverse=True"]


def test_a_failure_that_does_not_recur_is_flaky_and_still_reported(lab):
    (finding,) = scan(lab, scale_module("once"))[1].findings
    assert finding.flaky and not finding.known


def test_when_the_shrink_budget_runs_out_a_failing_case_is_kept(lab):
    report = scan(lab, scale_module("abort"), examples=1, shrink_budget=0.02)[1]
    (finding,) = report.findings
    assert not finding.shrinking.finished
    assert lab.judge(parse_case(report.cases[finding.id]), "faulty").outcome == "crash"


def test_a_known_bug_gets_its_pinned_case_and_two_more(lab, tmp_path):
    module = scale_module("none", "values", known_bugs=[known_bug(tmp_path, "values", ["values"])])
    op, report = scan(lab, module)
    assert op.outcomes == {"mismatch": 3, "pass": 10}
    assert op_status(op, report.findings) == "known"
    assert op.known_bugs[0].status == "reproduced" and 0.4 < op.known_bugs[0].share < 0.6
    assert len(parse_case(report.cases[report.findings[0].id]).feeds) == 1  # the pinned case
    op, report = scan(lab, module, no_known_bugs=True)
    assert op_status(op, report.findings) == "failed"


def test_skipping_known_bugs_runs_none_of_their_cases_and_hides_no_other(lab, tmp_path):
    bugs = [known_bug(tmp_path, "values", ["values"])]
    op, _ = scan(lab, scale_module("none", "values", known_bugs=bugs), skip_known_bugs=True)
    assert op.outcomes == {"pass": 12} and op.known_bugs[0].status == "not-run"
    module = scale_module("none", "values", "build", known_bugs=bugs)
    findings = scan(lab, module, skip_known_bugs=True, shrink_budget=0)[1].findings
    assert {(finding.outcome, finding.known) for finding in findings} == {("build-error", False)}
    rounds = budgets(Options(time_budget=600, skip_known_bugs=True))
    assert not any(each.pinned or each.known for each in rounds)


def test_a_known_bug_of_other_versions_does_not_apply(lab, tmp_path):
    bug = known_bug(tmp_path, "values", ["values"], versions={"faulty": "<1"})
    op, report = scan(lab, scale_module("values", known_bugs=[bug]))
    assert op_status(op, report.findings) == "failed"


def test_a_fixed_bug_fails_the_scan_and_a_wide_predicate_warns(lab, tmp_path):
    op, _ = scan(
        lab,
        scale_module("none", "slow", known_bugs=[known_bug(tmp_path, "none", ["none"])]),
        examples=4,
    )
    assert "delete the known bug" in op.problems[0] and not op.warnings
    wide = known_bug(tmp_path, "values", ["none", "values"])
    op, _ = scan(lab, scale_module("none", "slow", known_bugs=[wide]), examples=4)
    assert "too wide" in op.warnings[0] and not op.problems


def test_a_matching_case_that_fails_otherwise_is_new(lab, tmp_path):
    bug = known_bug(tmp_path, "values", ["values", "build"])
    findings = scan(lab, scale_module("none", "build", known_bugs=[bug]))[1].findings
    assert {(f.outcome, f.known) for f in findings} == {("mismatch", True), ("build-error", False)}


def test_a_pinned_case_that_fails_otherwise_is_new_unless_an_entry_foresees_that(lab, tmp_path):
    crash = known_bug(tmp_path, "values", ["values"], "crash")
    for bugs, known in (([crash], False), ([crash, replace(crash, outcome="mismatch")], True)):
        findings = scan(lab, scale_module("none", known_bugs=bugs), examples=1)[1].findings
        assert [(each.outcome, each.known) for each in findings] == [("mismatch", known)]


def test_a_new_finding_does_not_shrink_into_a_known_bug(lab, tmp_path):
    low = replace(known_bug(tmp_path, "values", []), when=lambda case: case.input("X").rank < 3)
    findings = scan(lab, scale_module("values", known_bugs=[low]))[1].findings
    assert [each.features["X.rank"] for each in findings if not each.known] == ["3"]


def test_the_next_scan_tries_earlier_findings_until_they_pass(lab, tmp_path):
    history = History(tmp_path)
    first = scan(lab, scale_module("none", "values"), history)[1]
    history.update(first)
    second = scan(lab, scale_module("none"), history)[1]
    assert [finding.id for finding in second.findings] == [first.findings[0].id]
    case = parse_case(first.cases[first.findings[0].id])
    mended = replace(case, ops=[replace(case.op, attrs={**case.attrs, "bias": 0.0})])
    first.cases[first.findings[0].id] = dump_case(mended)
    history.update(first)
    history.update(scan(lab, scale_module("none"), history)[1])
    assert list(history.entries("scale", "faulty")) == []


def test_an_unshrunk_finding_says_so_and_is_shrunk_by_the_next_scan(lab, tmp_path):
    history, module = History(tmp_path), scale_module("none", "values")
    first = scan(lab, module, history, shrink_budget=0)[1]
    assert "a guess" in first.findings[0].trigger.statement
    history.update(first)
    (finding,) = scan(lab, module, history)[1].findings
    assert finding.shrinking.finished and "a guess" not in finding.trigger.statement


def test_rounds_cover_the_ranked_list_once_and_the_first_does_not_shrink():
    rounds = budgets(Options(time_budget=600, examples=30))
    assert [rank for each in rounds for rank in range(each.start, each.stop)] == list(range(30))
    assert rounds[0].stop == 2 and rounds[0].shrink_seconds == 0 < rounds[1].shrink_seconds
    assert [each.pinned for each in rounds] == [False, True, False, False, False]
    assert [each.pinned for each in budgets(Options(time_budget=600, examples=1))] == [True]


@pytest.mark.parametrize(
    ("seen", "fault"),
    [
        (("mismatch", "pass", "pass"), "Paddle's TensorRT converter"),
        (("pass", "mismatch", "mismatch"), "Paddle2ONNX"),
        (("pass", "crash", "pass"), "TensorRT or its ONNX parser"),
        (("mismatch", "declined", "skipped"), ""),
    ],
)
def test_blame(seen, fault):
    assert blame(dict(zip(("paddle-trt", "onnx-trt", "onnxruntime"), seen, strict=True))) == fault


def test_mutation_names_what_a_blunt_module_misses(lab):
    class Blunt(t.TrtLayerAutoScanTest):
        op = "cumsum"

        def sample_program(self, draw):
            x = t.TensorConfig((2, 3), values=t.Values(low=0))
            return self.program(X=x, axis=draw.integer(0, 1), reverse=draw.flag())

    cases = [each.case for each in Subject(Blunt).candidates.first_pool()[:10]]
    result = measure("cumsum", cases, {"flatten": "a test", "reverse": "untrue"}, lab)
    assert (result.caught, list(result.excused)) == (["axis", "reverse"], ["flatten"])
    assert result.needless_excuses == ["reverse"]
    missed = {text.partition(":")[0] for text in result.missed}
    assert missed == {"negative axis", "exclusive", "negative values", "changing shapes"}

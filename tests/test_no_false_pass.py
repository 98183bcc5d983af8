"""A pass says that something was compared, and a verdict names what was not."""

import json
import math
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, cli, results_in, start, unary_case
from scripts import counting_far
from test_scan import known_bug, scale_module, scan

import trt_ut as t
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.results import Results
from trt_ut.report.verdict import op_status, verdict

ORT = "--backend=onnxruntime"
FAULTS = CASES / "faults"
HEALTHY = CASES / "healthy" / "conv2d.json"


@pytest.fixture(scope="module")
def executor():
    with start("onnxruntime") as executor:
        yield executor


def judged(executor, case):
    return executor.judge(case, "onnxruntime")


@pytest.mark.parametrize(
    ("name", "outcome", "detail"),
    [
        ("spelt_right", "mismatch", "2 of 2 values wrong"),
        ("subject_dead", "skipped", "no fetched output depends on the op"),
        ("attr_str_false", "invalid", "attrs.reverse: cumsum takes bool, which cannot be 'false'"),
        ("attr_axis_float", "invalid", "attrs.axis: cumsum takes int32, which cannot be 0.5"),
        ("tile_1e8", "invalid", "'out': [100000000] is over the limit of 2^26"),
        ("tile_scalar_repeat", "run-error", "Tile"),
    ],
)
def test_a_stored_fault(executor, name, outcome, detail):
    found = judged(executor, t.load_case(FAULTS / f"{name}.json"))
    assert found.outcome == outcome and detail in found.detail


def test_an_empty_case_does_not_pass_but_can_fail(executor):
    found = judged(executor, t.load_case(FAULTS / "empty_only.json"))
    assert found.outcome in ("skipped", "invalid")  # Paddle 2 rejects it
    wrong_shape = unary_case("scale", np.zeros(0, np.float32), scale=1.0, bias=7.0)
    if found.outcome == "skipped":
        assert executor.judge(wrong_shape, "faulty").outcome == "mismatch"


def test_an_output_that_a_later_op_overwrites_is_not_the_subjects():
    case = t.load_case(FAULTS / "subject_dead.json")
    first, second = case.ops
    assert replace(case, ops=[replace(first, outputs=second.outputs), second]).subject_outputs == []
    assert replace(case, ops=[first, replace(second, inputs={"X": ["c"]})]).subject_outputs == [
        "out"
    ]


@pytest.mark.parametrize(
    ("op", "attrs", "valid"),
    [
        ("cumsum", {"axis": 0.0, "reverse": 0}, True),
        ("arg_max", {"axis": 0.0, "keepdims": 1, "dtype": 3.0}, True),
        ("clip", {"min": "-inf", "max": 1}, True),
        ("cumsum", {"axis": 1 << 32}, False),
        ("cumsum", {"axis": [0]}, False),
        ("cumsum", {"reverse": 2}, False),
        ("clip", {"min": -1e60, "max": 1}, False),
        ("tile", {"repeat_times": [1.5]}, False),
        ("tile", {"repeat_times": "2"}, False),
    ],
)
def test_an_attribute_must_fit_its_type(executor, op, attrs, valid):
    found = judged(executor, unary_case(op, [1.0, 2.0], **attrs))
    assert found.outcome == ("pass" if valid else "invalid"), found.detail


@pytest.mark.parametrize("times", [50_000_000, 2_000_000_000])
def test_a_size_that_only_the_values_tell_is_limited_too(executor, times):
    case = t.load_case(FAULTS / "tile_scalar_repeat.json")
    feed = {**case.feeds[0], "n": np.int32([times])}
    found = judged(executor, replace(case, feeds=[feed], profile=None))
    assert found.outcome == "invalid" and "over the limit of 2^26" in found.detail


def test_an_export_that_counts_to_2_to_the_31_fails_without_filling_the_memory(executor):
    found = judged(executor, counting_far())
    assert found.outcome == "run-error" and "alloc" in found.detail
    assert judged(executor, t.load_case(HEALTHY)).outcome == "pass"


def test_misspelt_names_load_and_each_is_a_warning(tmp_path):
    files = [FAULTS / f"{name}.json" for name in ("attr_revers", "key_attr", "key_precison")]
    done = cli("replay", *files, HEALTHY, ORT, "--report=out", cwd=tmp_path)
    page = (tmp_path / "out" / "index.html").read_text().replace("&#39;", "'")
    for wrong, right in (("revers", "reverse"), ("attr", "attrs"), ("precison", "precision")):
        warning = f"'{wrong}'. Did you mean '{right}'?"
        assert warning in done.stdout and warning in page
    assert done.returncode == 0 and done.stdout.count("warning") == 3


def test_keys_are_checked_at_every_level():
    case = json.loads((FAULTS / "spelt_right.json").read_text())
    case["profile"]["x"]["Max_value"], case["feeds"][0]["x"]["lod"] = [1], []
    warnings = parse_case(json.dumps(case)).warnings
    assert sorted(warnings) == [
        "a profile has no key 'Max_value'. Did you mean 'max_value'?",
        "a tensor has no key 'lod'.",
    ]


def test_bare_nan_and_infinity_are_read_and_text_is_left_alone():
    case = json.loads((FAULTS / "spelt_right.json").read_text())
    case["feeds"][0]["x"]["data"], case["note"] = [math.nan, -math.inf], 'a "NaN", Infinity\\'
    read = parse_case(json.dumps(case))
    np.testing.assert_array_equal(read.feeds[0]["x"], [math.nan, -math.inf])
    assert read.note == case["note"]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_large_tensor_reads_back_exactly(dtype):
    bits = np.random.default_rng(0).bytes(20_000 * np.dtype(dtype).itemsize)
    array = np.frombuffer(bits, dtype)
    np.testing.assert_array_equal(
        parse_case(dump_case(unary_case("abs", array))).feeds[0]["x"], array
    )


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["--op=acosh", "--op=gather_nd", "--examples=1", "-j1", ORT], "acosh"),
        (["replay", FAULTS / "declined.json", HEALTHY, ORT], "declined.json"),
    ],
    ids=["scan", "replay"],
)
def test_what_went_unjudged_is_named_and_may_be_required(tmp_path, arguments, name):
    done = cli(*arguments, "--require-judged", "--report=out", cwd=tmp_path)
    assert done.returncode == 3 and name in done.stdout.splitlines()[-1]
    done = cli(*arguments, "--report=out", cwd=tmp_path)
    assert done.returncode == 0 and name in done.stdout.splitlines()[-1].partition("not judged")[2]


def test_a_merged_file_without_ops_is_named(tmp_path):
    cli("replay", HEALTHY, ORT, "--report=out", cwd=tmp_path)
    (tmp_path / "bare.json").write_text('{"format": 1}')
    merge = ["report", "out", "bare.json", "--report=all"]
    assert "not judged: bare.json" in cli(*merge, cwd=tmp_path).stdout
    assert cli(*merge, "--require-judged", cwd=tmp_path).returncode == 3


def test_a_green_table_counts_known_failures_apart_and_shows_what_they_masked(tmp_path):
    done = cli("--op=reduce_sum", ORT, "--report=out", cwd=tmp_path)
    header, row = done.stdout.partition("\nop ")[2].splitlines()[:2]
    (op,) = results_in(tmp_path / "out")["ops"]
    assert done.returncode == 0 and op["outcomes"]["mismatch"] and 0.2 < op["masked"] < 0.9
    assert "known" in header and "masked" in header and "mismatch" not in header
    assert f"{op['masked']:.0%}" in row


def test_an_op_whose_known_bugs_leave_no_pass_is_unjudged(tmp_path):
    module = scale_module("values", known_bugs=[known_bug(tmp_path, "values", ["values"])])
    with start("faulty") as executor:
        op, report = scan(executor, module)
    code, sentence = verdict(Results(ops=[op], findings=report.findings))
    assert op_status(op, report.findings) == "skipped" and code == 3 and "in scale" in sentence


def test_whole_numbers_may_have_a_point_and_a_comment_is_pointed_at():
    text = (FAULTS / "spelt_right.json").read_text()
    pointed = json.dumps({**json.loads(text, parse_int=float), "note": None})
    assert dump_case(parse_case(pointed)) == dump_case(parse_case(text)).replace(":0,", ":0.0,")
    with pytest.raises(t.UsageError, match="on line 2 at '// mine'"):
        parse_case("\n// mine\n" + text)

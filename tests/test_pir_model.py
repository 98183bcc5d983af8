"""Models in PIR's JSON, and cases of PIR ops."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import CASES, built_in, cli, damaged_copy, environment, results_in, start
from trt_ut.test_cases.versions import PADDLE_2

from trt_ut import Outcome, UsageError, load_case
from trt_ut.core.files import parse_case
from trt_ut.core.graph import cut
from trt_ut.core.saved import model_files
from trt_ut.generate.choices import play
from trt_ut.generate.model_inputs import model_case

pytestmark = pytest.mark.skipif(PADDLE_2, reason="needs Paddle 3")
ENCODER = CASES.parent / "models" / "encoder_pir"
STORED = CASES.parent / "format-2" / "pir_reshape.json"


@pytest.fixture(scope="module")
def executor():
    with start("pir-saved") as running:
        yield running


def test_a_sound_model_passes_and_a_faulty_op_becomes_a_case_of_its_own(tmp_path):
    command = "model", ENCODER, "--backend=faulty-pir", "--shape=ids=2,20"
    assert cli(*command, "--precision=fp16", cwd=tmp_path).returncode == 0
    faulty = environment(FAULTY_SWAPS="{}")
    assert cli(*command, cwd=tmp_path, env=faulty).returncode == 1
    (finding,) = results_in(tmp_path / "trt-ut-report")["findings"]
    case = load_case(file := tmp_path / "trt-ut-report" / finding["case"])
    assert ([op.type for op in case.ops], finding["op"]) == (["pd_op.softmax"], "pd_op.softmax")
    replay = "replay", file, "--backend=faulty-pir"
    assert cli(*replay, cwd=tmp_path, env=faulty).returncode == 1
    assert cli(*replay, cwd=tmp_path).returncode == 0
    refused = cli("replay", file, "--backend=onnxruntime", cwd=tmp_path)
    assert (refused.returncode, "takes no PIR" in refused.stdout) == (3, True)


def test_both_saved_forms_of_a_model_give_the_same_outputs_and_allowance(executor):
    forms = []
    for folder in (ENCODER, ENCODER.with_name("encoder")):
        case = model_case(executor.read_model(model_files(folder)), ["ids=1,30"], [], 0)
        prepared = executor.prepare(case)
        forms.append([*prepared.expected[0].values(), *prepared.magnitudes[0].values()])
    (new, new_sizes), (old, old_sizes) = forms
    np.testing.assert_allclose(new, old, atol=1e-5)
    assert 0.5 < np.median(new_sizes / old_sizes) < 2


def test_each_op_knows_its_place_in_the_printed_program(executor):
    load = "paddle.static.load_inference_model('inference', paddle.static.Executor())"
    code = f"import paddle; paddle.enable_static(); print({load}[0])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ENCODER, text=True)
    case = model_case(executor.read_model(model_files(ENCODER)), [], [], 0)
    for op in case.ops:
        line, place = printed.splitlines()[1 + op.place.index], op.place
        assert re.match(rf' *\({place.output}\b.* = "{op.type}"', line)
        assert place.scope == "".join(re.findall('struct_name:"(.*?)"', line))
    assert any(op.place.scope for op in case.ops)
    assert cut(case, [0], case.wiring.writes[0], {}).op.place == case.op.place
    first = executor.read_model(model_files(ENCODER.with_name("encoder"))).ops[0]
    assert (first.place.index, first.place.output) == (1, *first.outputs["Out"])


@pytest.mark.parametrize(
    "op",
    "arg_max assign_value batch_norm clip concat fill_constant group_norm layer_norm "
    "lookup_table_v2 pool2d reshape2 set_value split top_k_v2 yolo_box".split(),
)
def test_a_saved_program_is_read_back_with_the_same_results(executor, op):
    candidates = built_in(op, precision=("fp32",)).candidates()
    cases = play(candidates.build, [candidates._tape(0, place) for place in range(4)])
    outcomes = {executor.judge(case, "pir-saved").outcome for _, case in cases}
    assert outcomes - {Outcome.DECLINED} == {Outcome.PASS}


def test_the_stored_case_of_a_pir_op_runs(executor):
    case = load_case(STORED)
    ((x,), (y,)) = case.feeds[0].values(), executor.prepare(case).expected[0].values()
    np.testing.assert_array_equal(y, x.reshape(1, 2, 4, 4))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda op: op["attrs"].update(shap=[1]), "differ in 'shap'"),
        (lambda op: op["inputs"].update(y=["x"]), "no such operand"),
        (lambda op: op["outputs"]["out"].append("more"), "needs this many names"),
        (lambda op: op.update(type="reshape2"), "every op is a pd_op"),
        (lambda op: op.update(type="pd_op.save_combine"), "can reach files"),
    ],
)
def test_an_op_that_does_not_fit_its_signature_is_refused(change, message):
    document = json.loads(STORED.read_text())
    change(document["ops"][0])
    with pytest.raises(UsageError, match=message):
        parse_case(json.dumps(document))


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("inference.pdiparams", None, "Put inference.pdiparams beside it"),
        ("inference.pdiparams", lambda data: data[:-5], "truncated, at the weight"),
        ("inference.json", lambda data: data[:999], "truncated"),
        ("inference.json", lambda data: data.replace(b"1.relu", b"1.rulu"), "an op that it lacks"),
        ("inference.json", lambda data: data.replace(b"1.fetch", b"1.assign"), "no fetch"),
    ],
)
def test_damaged_files_are_named(executor, tmp_path, name, change, message):
    folder = damaged_copy(ENCODER, tmp_path, name, change)
    with pytest.raises(UsageError, match=message):
        executor.read_model(model_files(folder))


def test_an_unsafe_op_is_refused_by_name(executor):
    with pytest.raises(UsageError, match=r"'pd_op\.print' is refused"):
        executor.read_model(model_files(ENCODER.with_name("refused") / "printing"))


@pytest.mark.parametrize("name", ["", "inference", "inference.json", "inference.pdiparams"])
def test_each_way_to_name_a_model_finds_it(name):
    assert model_files(ENCODER / name).program == ENCODER / "inference.json"

"""`model`, on saved models."""

import pickle
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import CASES, chain, check_model, cli, damaged_copy, results_in

from trt_ut import OpConfig, UsageError, load_case
from trt_ut.core.inference_yml import stated_beside
from trt_ut.core.saved import SavedModel, model_files
from trt_ut.generate.model_inputs import model_case

ENCODER = CASES.parent / "models" / "encoder"
ROW = np.linspace(-1, 1, 80, dtype=np.float32).reshape(2, 40)
SMOOTH = [("sin", {}), ("scale", {"scale": 1.5, "bias": 0.25}), ("leaky_relu", {"alpha": 0.5})]
REVERSED_SUM = ("cumsum", {"axis": 1, "reverse": True})


@pytest.fixture
def save(executor, tmp_path):
    def save(case):
        (folder := tmp_path / "net").mkdir()
        executor.prepare(case).job.model.write(folder)
        return folder

    return save


@pytest.fixture
def encoder(executor):
    return executor.read_model(model_files(ENCODER))


def check(folder, *arguments, backend="onnxruntime", cwd=None):
    return check_model(folder, "--backend", backend, *arguments, cwd=cwd or folder.parent)


def test_a_sound_model_passes_and_its_ops_are_kept_as_a_suite(tmp_path):
    done, results = check(
        ENCODER, "--precision=fp32", "--precision=fp16", "--harvest", cwd=tmp_path
    )
    assert done.returncode == 0
    assert "--shape ids=1:1:2,8:16:24" in done.stdout
    assert "35 of 35 ops convert, in 1 engine." in done.stdout
    errors = [each["error"] for each in results["ops"][0]["depths"]]
    assert [each["ops"] for each in results["ops"][0]["depths"]] == [1, 24, 25, 33, 34, 35]
    assert 1e-5 < errors[-1] < 1e-2
    assert "Error by depth" in (tmp_path / "trt-ut-report/index.html").read_text()
    replayed = cli("replay", "trt-ut-report/harvest", "--backend=onnxruntime", cwd=tmp_path)
    assert replayed.returncode == 0
    assert replayed.stdout.count(": pass") == len(results["harvest"]) > 20


def test_ctrl_c_keeps_the_verdicts_so_far_and_says_where(tmp_path):
    command = [sys.executable, "-um", "trt_ut", "model", ENCODER, "--harvest", "--precision=fp16"]
    with subprocess.Popen(
        [*command, "--backend=onnxruntime"], cwd=tmp_path, stdout=subprocess.PIPE, text=True
    ) as run:
        next(line for line in run.stdout if "ops convert" in line)
        run.send_signal(signal.SIGINT)
        assert "report: " in run.stdout.read()
    assert run.returncode == 130
    assert results_in(tmp_path / "trt-ut-report")["ops"][0]["outcomes"]["pass"]


def test_two_bugs_are_each_named_and_made_small(save):
    product = ("matmul_v2", {}, {"Y": ["w"]})
    steps = [*SMOOTH * 5, product, REVERSED_SUM, *SMOOTH * 5, ("tanh", {}), *SMOOTH]
    weights = {"w": np.random.default_rng(0).normal(0, 0.1, (40, 40)).astype(np.float32)}
    done, results = check(save(chain(ROW, *steps, weights=weights)), backend="faulty-op")
    found = {each["op"]: each for each in results["findings"]}
    assert (done.returncode, sorted(found)) == (1, ["cumsum", "tanh"])
    assert [found[op]["culprit"]["without"] for op in found] == ["mismatch", "pass"]
    assert all(each["culprit"]["runs"] <= 15 for each in found.values())
    assert found["tanh"]["features"]["X.shape"] == "[2, 8]"


def test_a_known_bug_is_named_and_still_fails_the_model(save):
    folder = save(chain(ROW, *SMOOTH, REVERSED_SUM, *SMOOTH))
    done, results = check(folder, "--backend=paddle-passes")
    (finding,) = results["findings"]
    assert finding["elsewhere"] == {"paddle-passes": "declined"}  # no pass rewrites it
    assert (done.returncode, finding["status"], "reverse" in finding["cause"]) == (1, "new", True)


def test_a_pass_at_fault_is_dropped_and_no_weight_of_the_model_is_given_away(save):
    case = load_case(CASES / "graphs" / "conv_bn_shared_filter.json")
    dropout = OpConfig("dropout", {"X": ["y1"]}, {"Out": ["d"]}, {"is_test": True})
    folder = save(replace(case, ops=[*case.ops, dropout], outputs=["d", "y2"]))
    _, results = check(folder, backend="paddle-passes")
    (finding,) = results["findings"]
    assert finding["culprit"]["workaround"] == "config.delete_pass('conv_bn_fuse_pass')"
    assert finding["culprit"]["without"] == "pass"
    small = load_case(folder.parent / "trt-ut-report" / finding["case"])
    assert not np.isin(small.weights["w"], case.weights["w"]).any()


def test_ops_left_outside_are_counted_and_the_stretches_judged(save):
    steps = [*SMOOTH, ("stanh", {}), *SMOOTH, ("stanh", {"scale_a": 0.5}), *SMOOTH]
    done, _ = check(save(chain(ROW, *steps)), backend="faulty-fallback")
    assert done.returncode == 0
    assert "9 of 11 ops convert, in 3 stretches. Left outside: 2 stanh" in done.stdout


@pytest.mark.parametrize(("backend", "code"), [("faulty-fallback", 3), ("onnxruntime", 1)])
def test_a_model_without_an_engine_is_no_pass(save, backend, code):
    done, results = check(save(chain(ROW, ("stanh", {}), ("stanh", {}))), backend=backend)
    assert (done.returncode, results["ops"][0]["outcomes"]) == (code, {"declined": 1})


def test_an_op_that_an_export_refuses_is_a_finding(save):
    pool = ("pool2d", {"pooling_type": "avg", "ksize": [2, 2], "adaptive": True})
    case = chain(ROW.reshape(1, 2, 5, 8), ("relu", {}), pool, ("tanh", {}))
    span = replace(case.profile["x"], max=(1, 2, 9, 9))
    done, results = check(save(replace(case, profile={"x": span})))
    (finding,), (op,) = results["findings"], results["ops"]
    assert (done.returncode, finding["op"], finding["outcome"]) == (1, "pool2d", "declined")
    assert "static input shape" in finding["summary"] and "cannot be deployed" in finding["summary"]
    assert (op["outcomes"], op["engines"]) == ({"declined": 1, "pass": 1}, 1)
    assert "2 engines" not in done.stdout


def test_an_overflow_is_told_from_a_wrong_converter(save):
    steps = ("scale", {"scale": 1e5}), ("scale", {"scale": 1e-5})
    done, results = check(save(chain(ROW, *steps)), "--precision=fp16")
    assert (results["findings"], "t0 can overflow half" in done.stdout) == ([], True)


def test_a_tensor_that_nothing_reads_does_not_overflow(executor):
    norm = OpConfig("layer_norm", {"X": ["t0"]}, {"Y": ["y"], "Variance": ["unread"]})
    case = chain(ROW * 2000, ("relu", {}), precision="fp16")
    assert executor.prepare(replace(case, ops=[*case.ops, norm], outputs=["y"])).overflow == ""


@pytest.mark.parametrize("name", ["", "inference", "inference.pdmodel", "inference.pdiparams"])
def test_each_way_to_name_a_model_finds_it(name):
    assert model_files(ENCODER / name).params == ENCODER / "inference.pdiparams"


def test_the_older_layouts_read_the_same(executor, save):
    weights = {"w": ROW[0], "v": ROW[1]}
    steps = [("elementwise_add", {}, {"Y": [name]}) for name in weights]
    folder = save(chain(ROW, *steps, weights=weights))
    (folder / "model.pdmodel").rename(folder / "__model__")
    data = (folder / "model.pdiparams").rename(folder / "__params__").read_bytes()
    together = {k: a.copy() for k, a in executor.read_model(model_files(folder)).weights.items()}
    (folder / "__params__").unlink()
    (folder / "v").write_bytes(data[: len(data) // 2])
    (folder / "w").write_bytes(data[len(data) // 2 :])
    for found in (together, executor.read_model(model_files(folder)).weights):
        assert {k: a.tolist() for k, a in found.items()} == {
            k: a.tolist() for k, a in weights.items()
        }


def test_weights_travel_as_their_place_in_the_file(encoder):
    largest = max(encoder.weights.values(), key=np.size)
    assert len(pickle.dumps(largest)) < largest.nbytes / 4
    for array in (largest, largest[1:], -largest):
        np.testing.assert_array_equal(pickle.loads(pickle.dumps(array)), array)


def test_feeds_span_the_profile_and_indices_stay_in_their_table(encoder, tmp_path):
    case = model_case(encoder, ["ids=1:4:8, 30"], [], 0)
    assert [feed["ids"].shape for feed in case.feeds] == [(4, 30), (8, 30), (1, 30)]
    assert 40 < case.feeds[1]["ids"].max() < 50
    np.savez(tmp_path / "named.npz", ids=[[1.0, 2.0]])
    np.save(tmp_path / "a=b.npy", [[1, 2]])
    for given in ("named.npz", "a=b.npy"):
        for text in (f"{tmp_path / given}", f"ids={tmp_path / given}"):
            (feed,) = model_case(encoder, [], [text], 0).feeds
            assert (feed["ids"].tolist(), feed["ids"].dtype) == ([[1, 2]], np.int64)


def test_a_detector_is_told_its_images_size_and_an_input_is_no_output_to_judge():
    inputs = {"image": ("float32", (-1, 3, -1, 40)), "im_shape": ("float32", (-1, 2))}
    ops = [OpConfig("relu", {"X": ["image"]}, {"Out": ["y"]})]
    case = model_case(SavedModel(ops, inputs, ["y", "im_shape"], {}, {}), [], [], 0)
    sizes = [feed["im_shape"].tolist() for feed in case.feeds]
    assert (sizes, case.outputs) == ([[[96, 40]], [[128, 40]] * 2, [[64, 40]]], ["y"])


@pytest.mark.parametrize(
    ("shape", "data", "message"),
    [
        ("id=1,2", None, "no input 'id'. Did you mean 'ids'"),
        ("ids=1,2,3", None, "give 2 dims"),
        ("ids=4:2:8,3", None, "MIN <= OPT <= MAX"),
        ("ids=1x3", None, "give NAME=DIMS"),
        ("ids=100000,100000", None, "over the limit"),
        (None, [1, 2], "give 2 dims"),
        (None, [[0.5]], "cannot hold"),
        (None, [[50]], "from 0 to 49"),
        (None, [[{}]], "whole .npy or .npz file of numbers"),
        ("ids=1,3", [[1, 2]], "is outside profile"),
    ],
)
def test_wrong_inputs_are_named(encoder, tmp_path, shape, data, message):
    np.save(tmp_path / "x.npy", data)
    with pytest.raises(UsageError, match=message):
        model_case(encoder, [shape] * bool(shape), [f"ids={tmp_path}/x.npy"] * bool(data), 0)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("inference.pdiparams", None, "Put inference.pdiparams beside it"),
        ("inference.pdiparams", lambda data: data[:-5], "truncated, at the weight"),
        ("inference.pdiparams", lambda data: data + data, "more than this program's weights"),
        ("inference.pdiparams", lambda data: pickle.dumps([0] * 20), "not an inference model's"),
        ("inference.pdmodel", lambda data: data[:999], "truncated"),
        ("inference.pdmodel", lambda data: data.replace(b"relu", b"save"), "can reach files"),
        ("inference.pdmodel", lambda data: data.replace(b"relu", b"rulu"), "has no op 'rulu'"),
    ],
)
def test_damaged_files_are_named(executor, tmp_path, name, change, message):
    folder = damaged_copy(ENCODER, tmp_path, name, change)
    with pytest.raises(UsageError, match=message):
        executor.read_model(model_files(folder))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model", "net.pdparams"], "holds training weights"),
        (["model", "pir.json"], "no PIR with Paddle2ONNX 1.3.1. A .json model needs Paddle 3"),
        (["model", "nothing"], "no such model"),
        (["model", ENCODER, "--shape=x=1"], "Its inputs are ids"),
        (["replay", ENCODER / "inference.pdmodel"], "`trt_ut model`"),
        (["replay", "pir.json"], "`trt_ut model`"),
        ([ENCODER], "`trt_ut model`"),
    ],
)
def test_the_wrong_thing_exits_2_and_says_what_to_give(tmp_path, arguments, message):
    for name in ("net.pdparams", "pir.json", "pir.pdiparams"):
        (tmp_path / name).write_text("{}")
    done = cli(*arguments, "--backend=onnxruntime", cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


YML = """\
Global: {model_name: encoder}
Hpi:
  backend_configs:
    paddle_infer:
      trt_dynamic_shapes: &shapes
        ids: [[1, 2], [1, 3], [2, 4]]
      trt_dynamic_shape_input_data:
        ids: [[1, 2], [3, 2, 1], [1, 2, 3, 4, 4, 3, 2, 1]]
    tensorrt: {dynamic_shapes: *shapes}
"""


def beside(folder, text, encoding="utf-8"):
    (folder / "inference.yml").write_text(text, encoding, newline="\r\n")
    return stated_beside(folder / "inference.json")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_inference_yml_gives_the_profile_and_values_unless_options_do(encoder, tmp_path, encoding):
    stated = beside(tmp_path, YML, encoding)
    feeds = [feed["ids"].tolist() for feed in model_case(encoder, [], [], 0, stated).feeds]
    assert feeds == [[[3, 2, 1]], [[1, 2, 3, 4], [4, 3, 2, 1]], [[1, 2]]]
    assert model_case(encoder, ["ids=1,5"], [], 0, stated).ranges["ids"].max == (1, 5)


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("ids: [[1, 2], [1, 3]", "idz: [[1, 2], [1, 3]", "no input"),
        ("[1, 3], [2, 4]", "[2, 4]", "length 3"),
        ("[1, 3], [2, 4]", "[1, 9], [2, 4]", "min <= opt <= max"),
        ("[3, 2, 1]", "[3, 2, 99999]", "indexes a table"),
        ("Hpi:", "Hpi: [", "inference.yml: while parsing"),
    ],
)
def test_a_wrong_inference_yml_is_named(encoder, tmp_path, old, new, problem):
    with pytest.raises(UsageError, match=problem):
        model_case(encoder, [], [], 0, beside(tmp_path, YML.replace(old, new)))


@pytest.mark.parametrize("text", ["", "Global: {}", "Hpi:"])
def test_an_inference_yml_without_shapes_changes_nothing(encoder, tmp_path, text):
    assert model_case(encoder, [], [], 0, beside(tmp_path, text)).ranges["ids"].max == (2, 24)

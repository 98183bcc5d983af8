import json
import re

import numpy as np
import pytest
from helpers import CASES, trt_ut, unary_case
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from trt_ut import OpConfig, UsageError, load_case
from trt_ut.authoring.loading import suite_modules
from trt_ut.core.files import dump_case, parse_case
from trt_ut.core.program import DTYPES
from trt_ut.core.safety import is_unsafe

SAMPLE = CASES / "paddle-trt" / "cumsum_reverse.json"
WELL_SPELT = sorted(path for path in CASES.glob("*/*.json") if not path.stem.startswith("key_"))
quick = settings(max_examples=150, derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize("path", WELL_SPELT, ids=lambda path: path.stem)
def test_format_1_samples_open_whole(path):
    stored, again = json.loads(path.read_text()), json.loads(dump_case(load_case(path)))
    stored.pop("expected", None)
    assert {key: again[key] for key in stored} == stored


@quick
@given(
    st.sampled_from(DTYPES).flatmap(
        lambda d: arrays.arrays(d, arrays.array_shapes(min_dims=0, min_side=0))
    )
)
def test_any_tensor_survives_a_round_trip(array):
    text = dump_case(unary_case("assign", array))
    again = parse_case(text).feeds[0]["x"]
    json.loads(text, parse_constant=pytest.fail)
    assert (again.dtype, again.shape) == (array.dtype, array.shape)
    np.testing.assert_array_equal(again, array)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_bom_crlf_and_utf16_read_the_same(tmp_path, encoding):
    text = json.dumps(json.loads(SAMPLE.read_text()), indent=1).replace("\n", "\r\n")
    (tmp_path / "case.json").write_bytes(text.encode(encoding))
    assert dump_case(load_case(tmp_path / "case.json")) == dump_case(load_case(SAMPLE))


def changed(path, value):
    document = target = json.loads(SAMPLE.read_text())
    for key in path[:-1]:
        target = target[key]
    target[path[-1]] = value
    return json.dumps(document)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (SAMPLE.read_text()[:100], "not valid JSON"),
        ("", "not valid JSON"),
        ("[]", "Expected `object`"),
        ('{"format": 4, "ops": 7}', "format: is 4"),
        ('{"format": 1}', "`ops`"),
        (changed(["feeds"], []), "feeds"),
        (changed(["precision"], "fp8"), "precision"),
        (changed(["outputs"], ["nothing"]), "outputs"),
        (changed(["ops", 0, "inputs", "X"], ["nothing"]), "ops[0].inputs"),
        (changed(["ops", 0, "type"], "save"), "ops[0].type: 'save' is refused"),
        (changed(["feeds", 0, "x", "data"], [1.0]), "feeds[0].x.data"),
        (changed(["feeds", 0, "x", "data", 0], "one"), "feeds[0].x.data"),
        (changed(["feeds", 0, "x", "data", 0], 1e300), "overflows float32"),
        (changed(["feeds", 0, "x", "dtype"], "int32"), "does not fit int32"),
        (changed(["feeds", 0, "x", "dtype"], "object"), "feeds[0].x.dtype"),
        (changed(["feeds", 0, "x", "shape"], [4, 2]), "outside profile.x"),
        (changed(["feeds", 0, "x", "shape"], [1 << 20, 1 << 20]), "2^26"),
        (changed(["profile", "x", "max"], [1 << 20, 1 << 20]), "profile.x.max"),
        (changed(["profile", "x", "min"], [3, 4]), "profile.x"),
        (changed(["profile"], {}), "profile.x"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_is_refused_by_file_and_field(text, named):
    with pytest.raises(UsageError, match=f"^bad.json: .*{re.escape(named)}"):
        parse_case(text, "bad.json")


@quick
@given(st.data())
def test_damage_anywhere_gives_a_case_or_a_clear_error(data):
    path, node = [], json.loads(SAMPLE.read_text())
    while isinstance(node, dict | list) and node and (not path or data.draw(st.booleans())):
        path.append(
            data.draw(st.sampled_from(list(node if isinstance(node, dict) else range(len(node)))))
        )
        node = node[path[-1]]
    junk = data.draw(st.sampled_from([None, -1, 2**70, 1.5, "", "x", [], [[]], {}, True]))
    try:
        assert parse_case(changed(path, junk), "bad.json").feeds
    except UsageError as error:
        assert str(error).startswith("bad.json: ")


def test_a_huge_file_is_refused_before_it_is_read(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate((256 << 20) + 1)
    done = trt_ut("replay", "huge.json", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (
        2,
        "trt_ut: huge.json: the file is over the limit of 256 MiB\n",
    )


def test_ops_that_reach_outside_are_refused_and_no_tested_op_is():
    outside = """save load save_combine load_combine py_func read_file print send_v2 recv_v2
        listen_and_serv c_allreduce_sum pull_sparse run_program while tensorrt_engine
        create_py_reader sparse_tensor_load gen_nccl_id distributed_lookup_table""".split()
    refused = {op for op in [*outside, *suite_modules()] if is_unsafe(OpConfig(op, {}, {}))}
    assert refused == set(outside)

"""Paddle 3's own driver and converters, from the source that PADDLE_SOURCE names."""

import os

import pytest
from helpers import results_in, trt_ut

SOURCE = os.environ.get("PADDLE_SOURCE")
pytestmark = pytest.mark.skipif(not SOURCE, reason="needs PADDLE_SOURCE, Paddle 3's source")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan")
    given = ["--backend=pir-network", f"--paddle-source={SOURCE}", "--screen=150", "--report=."]
    trt_ut("--op=transpose2", "--op=acos", *given, cwd=folder)
    return results_in(folder)


def test_a_layer_that_would_kill_tensorrt_is_refused_at_its_line(results):
    refused = [each for each in results["findings"] if "negative axis" in each["summary"]]
    assert {each["source"]["function"] for each in refused} == {"transpose_converter"}
    assert "crash" not in {each["outcome"] for each in results["findings"]}


def test_each_network_has_the_flags_of_its_own_precision(results):
    listed = [each for each in results["findings"] if each.get("network")]
    assert listed
    for each in listed:
        assert ("flags: FP16" in each["network"]) == (each["precision"] == "fp16")


def test_an_op_without_a_converter_is_soon_given_up(results):
    assert [op["outcomes"] for op in results["ops"] if op["op"] == "acos"] == [{"declined": 100}]

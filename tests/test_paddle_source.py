"""Paddle 3's own driver and converters, from the source that PADDLE_SOURCE names."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, built_in, results_in, start, trt_ut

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


def test_a_convolution_is_fused_with_its_bias_unless_its_case_is_unfolded():
    options = {"paddle_source": SOURCE, "precision": ("fp32",)}
    cases = [each.case for each in built_in("pd_op.conv2d", **options).candidates().first_pool()]
    kinds = {"plain": set(), "unfolded": set()}
    with start("pir-network", paddle_source=SOURCE) as executor:
        for case in cases[:40]:
            if network := executor.judge(case, "pir-network").conversion.network:
                kinds[case.usage].add("ELEMENTWISE" in {layer.kind for layer in network.layers})
    assert kinds["unfolded"] == {True} and False in kinds["plain"]


def test_each_converter_has_a_module_or_a_reason(tmp_path):
    listed = json.loads(trt_ut("list", "--json", f"--paddle-source={SOURCE}", cwd=tmp_path).stdout)
    assert len(listed) > 50
    assert [op for each in listed for op, why in each["without_module"].items() if not why] == []


def test_a_converter_that_fails_only_for_its_in_place_op_is_found(tmp_path):
    given = ["--backend=pir-network", f"--paddle-source={SOURCE}", "--screen=50", "--report=."]
    trt_ut("--op=pd_op.logical_not*", *given, "--precision=fp32", "--shrink-budget=0", cwd=tmp_path)
    findings = results_in(tmp_path)["findings"]
    failing = {each["op"] for each in findings if each["bug"] == "logical_not-in-place"}
    assert failing == {"pd_op.logical_not_"}


def test_the_docs_lead_from_a_new_converter_to_a_green_gate(tmp_path):
    page = (ROOT / "docs" / "op-modules.md").read_text()
    section = page.partition("## From a new converter to a green gate")[2].partition("\n## ")[0]
    (tmp_path / "Paddle").symlink_to(Path(SOURCE).absolute())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, codes = {**os.environ, "PATH": path}, []
    for kind, text in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", section):
        if kind == "sh":
            done = subprocess.run(
                ["bash", "-ec", text], cwd=tmp_path, env=environment, capture_output=True, text=True
            )
            codes.append(done.returncode)
        else:
            assert [x for x in text.splitlines() if x not in done.stdout + done.stderr] == []
    assert codes == [0, 3, 0, 1, 1, 0]

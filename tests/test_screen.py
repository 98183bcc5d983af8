"""Screening: what networks find, which engines follow, and what a gate makes of both."""

import shutil

import pytest
from helpers import cli, environment, results_in, write_module

from trt_ut.backends.paddle.pir.source import PACKAGE, changed_lines

pytest.importorskip("tensorrt_rtx", reason="needs the rtx extra")

MODULE = """
class TestScale(t.TrtLayerAutoScanTest):
    op = "scale"

    def sample_program(self, draw):
        x = draw(t.tensors((1, 3), dtypes=("float32", "float32", "float64")))
        scale, bias = draw.choice(2.0, 0.5, -3.0), draw.choice(1.0, 0.0, -2.0)
        return self.program(X=x, scale=scale, bias=bias, bias_after_scale=True)
"""
CONVERTERS = """\
import numpy as np


class registry:
    register = lambda *names: lambda function: function


def apply(trt, network, x, operation, value):
    other = network.add_constant((1,) * len(x.shape), np.float32([value])).get_output(0)
    operation = getattr(trt.ElementWiseOperation, operation)
    return network.add_elementwise(x, other, operation).get_output(0)


@registry.register("pd_op.scale")
def scale_converter(trt, network, attrs, x):
    x = apply(trt, network, x, "PROD", attrs["scale"])
    if attrs["bias"]:
        x = apply(trt, network, x, "SUM", attrs["bias"])
    return x
"""
FILE = f"{PACKAGE}/impls/math.py"
NEGATIVE_BIAS = ('"SUM", attrs["bias"]', '"SUM", abs(attrs["bias"])')


class Checkout:
    """The converters as `head` and as `base`, and the count of the engines that a scan built."""

    def __init__(self, folder):
        self.folder, self.log = folder, folder / "builds"
        (folder / "head" / FILE).parent.mkdir(parents=True)
        (folder / "head" / FILE).write_text(CONVERTERS)
        shutil.copytree(folder / "head", folder / "base")
        write_module(folder, "scale", MODULE)

    def edit(self, old, new, sides=("head",)):
        for file in (self.folder / side / FILE for side in sides):
            assert old in file.read_text()
            file.write_text(file.read_text().replace(old, new))

    def scan(self, *arguments, backend="faulty-network", engine=""):
        self.log.write_text("")
        given = [f"--backend={backend}", "--paddle-source=head", "--screen=120", "--examples=6"]
        env = environment(FAULTY_LOG=str(self.log), FAULTY_ENGINE=engine)
        done = cli("test_scale.py", *given, *arguments, cwd=self.folder, env=env)
        self.results = results_in(self.folder / "trt-ut-report")
        (self.op,), self.builds = self.results["ops"], len(self.log.read_text().split())
        self.new = [each for each in self.results["findings"] if each["status"] == "new"]
        return done


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


def test_networks_and_engines_are_counted_apart_and_no_refused_dtype_is_tried(checkout):
    done = checkout.scan()
    assert "Passed: nothing new in 120 networks and 6 cases on engines" in done.stdout
    assert (checkout.op["networks"], checkout.op["engines"], checkout.builds) == (120, 6, 6)
    assert checkout.op["network_outcomes"] == {"pass": 120}
    assert checkout.op["reach"]["X.dtype"]["float64"] == 0
    checkout.scan("--screen=0")
    assert (checkout.op["networks"], checkout.builds) == (0, 6)


def test_a_finding_is_shrunk_on_networks_and_its_entry_then_explains_them(checkout, visit):
    checkout.edit(*NEGATIVE_BIAS)
    done = checkout.scan()
    (finding,) = checkout.new
    assert (done.returncode, checkout.builds) == (1, 6)
    assert finding["trigger"]["requires"]["bias"] == ["<0"] and finding["count"] > 20
    assert finding["source"] == {"file": FILE, "line": 15, "function": "scale_converter"}
    assert finding["blame"].startswith("the conversion")
    assert (layer := "op=SUM -> float32  # math.py:18") in done.stdout
    page = visit(checkout.folder / "trt-ut-report/index.html")
    page.locator(".finding summary").first.click()
    shown = page.locator(".finding").inner_text()
    assert layer in shown and f"{FILE}:15, in scale_converter" in shown
    assert cli("baseline", "accept", "trt-ut-report", cwd=checkout.folder).returncode == 0
    assert checkout.scan().returncode == 0
    done = checkout.scan(backend="faulty-network-alone")
    assert "nothing new in 120 networks and no engine, 1 known bug" in done.stdout
    assert checkout.builds == 0


@pytest.mark.parametrize(
    ("old", "new", "line", "inner", "reason"),
    [
        ("[value]", "[value if value > 0 else 1 // 0]", 16, 9, "raises the error"),
        ("(1,) * len(x.shape)", "(1,) * min(len(x.shape), 2)", 16, 11, "the layer that fails"),
        ('"SUM", attrs["bias"]', '"POW", 0.5', 18, 11, "gives NaN or infinity"),
    ],
)
@pytest.mark.usefixtures("one_batch")
def test_the_line_at_fault_is_named_with_its_helper(checkout, old, new, line, inner, reason):
    checkout.edit(old, new)
    checkout.scan("--shrink-runs=15")
    told = {
        (each["source"]["line"], each["calls"][-1]["line"], each["calls"][-1]["function"])
        for finding in checkout.new
        for each in (finding, *finding["others"])
        if each["source_reason"].endswith(reason)
    }
    assert (line, inner, "apply") in told


@pytest.mark.usefixtures("one_batch")
def test_a_failure_that_its_engine_does_not_show_is_counted_and_is_no_finding(checkout):
    checkout.edit(*NEGATIVE_BIAS)
    done = checkout.scan(engine="forgiving")
    assert (done.returncode, checkout.results["findings"]) == (0, [])
    assert checkout.op["unconfirmed"] == checkout.op["network_outcomes"]["mismatch"] > 20
    assert f"no engine showed {checkout.op['unconfirmed']} failures" in done.stdout


def test_the_engines_go_to_unlike_networks_and_a_right_network_clears_the_converter(checkout):
    assert checkout.scan("--examples=3", "--shrink-runs=10", engine="wrong").returncode == 1
    (finding,) = checkout.new
    assert finding["features"]["X.rank"] == "3"
    assert finding["blame"].startswith("TensorRT")


def test_a_network_that_cannot_be_evaluated_never_passes(checkout):
    checkout.edit("    return x\n", "    network.mark_output(network.add_fill(\n")
    noise = "        (1,), trt.FillOperation.RANDOM_NORMAL).get_output(0))\n    return x\n"
    checkout.edit("add_fill(\n", "add_fill(\n" + noise)
    assert checkout.scan(backend="faulty-network-alone").returncode == 3
    assert list(checkout.op["reasons"]["blocked"]) == [
        "its network cannot be evaluated: it has FILL with RANDOM_NORMAL"
    ]
    assert checkout.scan().returncode == 0
    assert (checkout.op["networks"], checkout.op["outcomes"]["pass"]) == (0, 6)


def test_a_gate_builds_nothing_for_a_refactoring_and_lists_the_lines_it_did_not_run(checkout):
    checkout.edit(*NEGATIVE_BIAS, sides=("head", "base"))
    unused = '    network.add_shuffle(x).name = "unused"\n    if attrs["bias"] != 0:\n'
    checkout.edit('    if attrs["bias"]:\n', unused)
    done = checkout.scan("--against=base", "--require-judged")
    assert (done.returncode, checkout.builds, checkout.op["networks_changed"]) == (0, 0, 0)
    assert "120 networks (none changed) and no engine, 1 pre-existing finding" in done.stdout
    checkout.edit("    return x\n", '    if attrs["bias"] > 9:\n        x = None\n    return x\n')
    done = checkout.scan("--against=base", "--require-judged")
    assert done.returncode == 3
    assert "changed, and not run by a judged case: impls/math.py:21" in done.stdout


def test_a_gate_builds_a_changed_network_and_shows_the_smallest_diff(checkout):
    checkout.edit('"SUM", attrs["bias"]', '"SUB", -attrs["bias"]')
    done = checkout.scan("--against=base")
    changed = checkout.op["networks_changed"]
    assert (done.returncode, checkout.builds) == (0, 6)
    assert changed == 120 - checkout.op["reach"]["bias"]["0.0"]
    assert f"differs from the base's in {changed} of 120 cases" in done.stdout
    marked = [
        line[0] + line.split("op=")[-1][:3] for line in checkout.op["network_diff"].split("\n")
    ]
    assert {"-SUM", "+SUB"} <= set(marked)


def test_a_gate_names_the_changed_helper_even_where_the_base_fails_too(checkout):
    checkout.edit('attrs["scale"])', 'attrs["scale"] * 1.0002)', sides=("head", "base"))
    checkout.edit("np.float32([value])", "np.float32([value * 3])")
    assert checkout.scan("--against=base", "--shrink-runs=10").returncode == 1
    assert {each["base"]["outcome"] for each in checkout.new} == {"mismatch"}
    assert checkout.new[0]["source"] == {"file": FILE, "line": 9, "function": "apply"}
    assert checkout.new[0]["converter"]["function"] == "scale_converter"


def test_cases_that_fail_on_both_sides_use_up_no_engines(checkout):
    checkout.edit(*NEGATIVE_BIAS, sides=("head", "base"))
    checkout.scan("--against=base", "--screen=0")
    assert checkout.op["outcomes"]["pass"] == 6 and checkout.op["outcomes"]["mismatch"]


def test_a_candidate_that_reaches_a_new_branch_is_varied(checkout):
    """One draw in 20 takes the branch."""
    flags = "scale, bias = draw.choice(*[2.0] * 19, 7.0), draw.choice(*[1.0] * 19, 5.0)"
    write_module(
        checkout.folder, "scale", MODULE.replace("return self", f"{flags}\n        return self")
    )
    checkout.edit("    return x\n", '    if attrs["scale"] == 7:\n        pass\n    return x\n')
    checkout.scan("--screen=300", backend="faulty-network-alone")
    steered = checkout.op["reach"]["scale"]["7.0"]
    checkout.edit('    if attrs["scale"] == 7:\n        pass\n', "")
    checkout.scan("--screen=300", backend="faulty-network-alone")
    assert steered >= checkout.op["reach"]["scale"]["7.0"] + 8


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ('"PROD", attrs["scale"])', "'PROD',\n   attrs['scale'],)  # a comment", set()),
        ('if attrs["bias"]:', 'if attrs["bias"] > 0:', {17}),
        ('    x = apply(trt, network, x, "PROD", attrs["scale"])\n', "", {16}),
        ("    return network.add_elementwise(x, other, operation).get_output(0)\n", "", {10}),
    ],
)
def test_changed_lines_go_by_statements(checkout, old, new, lines):
    checkout.edit(old, new)
    assert changed_lines(*(checkout.folder / side / FILE for side in ("head", "base"))) == lines

"""From a change in Paddle's checkout to a scan, and the scripts in ci/."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, results_in, trt_ut, write_module

from trt_ut.authoring.loading import suite_modules
from trt_ut.targets.changed import change_of

TRT = "paddle/fluid/inference/tensorrt"
GENERIC = "argsort inverse p_norm scatter scatter_nd_add solve unfold"
FILES = {
    "convert/gather_nd_op.cc": "REGISTER_TRT_OP_CONVERTER(gather_nd, A);",
    "convert/acosh_op.cc": "REGISTER_TRT_OP_CONVERTER(acosh, A);",
    "convert/fused_op.cc": "REGISTER_TRT_OP_CONVERTER(multihead_matmul, A);",
    "convert/product_op.cc": "REGISTER_TRT_OP_CONVERTER(\n  matrix_multiply, B);",
    "convert/mish_op.cc": '#include "plugin/mish_op_plugin.h"\n#include "plugin/base.h"\n'
    "REGISTER_TRT_OP_CONVERTER(mish, C);",
    "convert/op_converter.h": "#define REGISTER_TRT_OP_CONVERTER(op_type__, Converter__)",
    "convert/generic_and_custom_plugin_creater.cc": "REGISTER_TRT_OP_CONVERTER(generic, D);",
    "plugin/mish_op_plugin.cu": '#include "plugin/base.h"',
    "dynamic_shape_infermeta.cc": "".join(
        f"PD_REGISTER_DYNAMIC_INFER_META_FN({op}, F);\n" for op in GENERIC.split()
    ),
    "../api/paddle_pass_builder.cc": 'kTRTSubgraphPasses({"conv_bn_fuse_pass"}); {"cpu_pass"})',
}


@pytest.fixture
def checkout(tmp_path):
    for name, text in FILES.items():
        (tmp_path / TRT / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / TRT / name).write_text(text)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "base"]):
        subprocess.run([*git, *command], cwd=tmp_path, check=True)
    return tmp_path


@pytest.mark.parametrize(
    ("changed", "ops"),
    [
        (f"{TRT}/convert/product_op.cc", "matmul matmul_v2 mul"),
        (f"{TRT}/plugin/mish_op_plugin.cu", "mish"),
        (f"{TRT}/plugin/generic_plugin.cu", GENERIC),
        (f"{TRT}/convert/generic_and_custom_plugin_creater.cc", GENERIC),
        ("paddle/phi/kernels/gpu/argsort_kernel.cu", "argsort"),
        (f"{TRT}/plugin/base.h", "*"),
        (f"{TRT}/convert/op_converter.h", "*"),
        (f"{TRT}/convert/fused_op.cc", "*"),
        (f"{TRT}/convert/deleted_op.cc", "*"),
        (f"{TRT}/convert/CMakeLists.txt", "*"),
        (f"{TRT}/op_teller.cc", "*"),
        ("paddle/fluid/framework/ir/trt_support_nhwc_pass.cc", "*"),
        ("paddle/fluid/framework/ir/conv_bn_fuse_pass.cc", "*"),
        ("python/paddle/tensorrt/impls/math.py", "*"),
        ("paddle/fluid/framework/ir/cpu_pass.cc", ""),
        (f"{TRT}/test_engine.cc", ""),
        ("test/ir/inference/test_trt_convert_abs.py", ""),
    ],
)
def test_a_changed_file_maps_to_ops_or_to_all(checkout, changed, ops):
    change = change_of(checkout, [changed], suite_modules())
    assert (["*"] if change.unmapped else sorted(change.ops)) == ops.split()


def script(checkout, name, *arguments, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [ROOT / "ci" / name, *arguments, "--trt-backend=onnxruntime", "--examples=3"],
        cwd=checkout,
        env={**os.environ, "PATH": path, "JOBS": "0", **variables},
        capture_output=True,
        text=True,
    )


def touch(checkout, *names):
    for name in names:
        with (checkout / TRT / "convert" / name).open("a") as file:
            file.write("\n")


def test_the_gate_scans_the_changed_converter_against_the_base(checkout):
    touch(checkout, "gather_nd_op.cc")
    page = checkout / "job.md"
    done = script(
        checkout, "pull-request", "HEAD", AGAINST=sys.executable, GITHUB_STEP_SUMMARY=str(page)
    )
    results = results_in(checkout / "trt-ut-report")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [op["op"] for op in results["ops"]] == ["gather_nd"] and results["base"]
    assert (checkout / "trt-ut-report" / "junit.xml").exists() and "Passed" in page.read_text()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--against=/bin/true"], "No report was written, and the exit code is 3"),
        (["--reference=gpu"], "Not run in full"),
    ],
    ids=["before-the-scan", "in-the-scan"],
)
def test_a_run_that_cannot_start_publishes_nothing_of_the_last(tmp_path, arguments, said):
    assert script(tmp_path, "scan", "--op=relu").returncode == 0
    page, hidden = tmp_path / "job.md", {"CUDA_VISIBLE_DEVICES": ""}
    done = script(tmp_path, "scan", "--op=relu", *arguments, GITHUB_STEP_SUMMARY=page, **hidden)
    assert done.returncode == 3 and said in page.read_text()
    left = [page, *(tmp_path / "trt-ut-report").glob("*.*")]
    assert not [file.name for file in left if "Passed" in file.read_text()]


def test_a_summary_of_the_users_own_is_neither_removed_nor_published(tmp_path):
    (tmp_path / "trt-ut-report").mkdir()
    (own := tmp_path / "trt-ut-report" / "summary.md").write_text("mine")
    script(tmp_path, "scan", "--against=/bin/true", GITHUB_STEP_SUMMARY=tmp_path / "job.md")
    assert own.read_text() == "mine" and "mine" not in (tmp_path / "job.md").read_text()


def test_a_touched_op_must_be_judged(checkout):
    touch(checkout, "gather_nd_op.cc", "acosh_op.cc")
    done = script(checkout, "pull-request", "HEAD")
    assert done.returncode == 3 and "though the change touches it: acosh" in done.stdout


def test_a_new_converter_without_a_module_is_named_and_the_users_module_is_taken(checkout):
    (checkout / TRT / "convert/log2_op.cc").write_text("REGISTER_TRT_OP_CONVERTER(log2, A);")
    touch(checkout, "gather_nd_op.cc")
    done = script(checkout, "pull-request", "HEAD")
    assert done.returncode == 3 and "The converter of log2 is new or changed" in done.stderr
    module = """
        class TestLog2(t.TrtLayerAutoScanTest):
            op = "log2"
            def sample_program(self, draw):
                return self.program(X=draw(t.tensors((1, 2), "float32", t.Values(low=2))))
    """
    done = script(checkout, "pull-request", "HEAD", write_module(checkout, "log2", module))
    assert done.returncode == 0 and "touches gather_nd, log2." in done.stdout


def test_the_nightly_run_takes_a_baseline(checkout):
    baseline = str(ROOT / "tests" / "data" / "baseline-format-1")
    done = script(
        checkout, "nightly", "--op=cumsum", "--no-known-bugs", BASELINE=baseline, SEED="0"
    )
    assert done.returncode == 0 and "2 known bugs" in done.stdout


def test_no_change_scans_nothing_and_a_wrong_revision_is_named(checkout):
    done = trt_ut("pull-request", "HEAD", cwd=checkout / "paddle")
    assert done.returncode == 0 and "nothing was scanned" in done.stdout
    done = trt_ut("pull-request", "origin/nowhere", cwd=checkout)
    assert done.returncode == 2 and "origin/nowhere" in done.stderr

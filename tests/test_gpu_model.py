"""`model` on real TensorRT, and the lines of configuration that it prints."""

import json
import subprocess
import sys

import numpy as np
import pytest
from buried import buried
from helpers import CASES, results_in, start, trt_ut

from trt_ut import load_case
from trt_ut.generate.model_inputs import shape_text
from trt_ut.workers.environment import worker_environment
from trt_ut.workers.install import this_install

pytestmark = pytest.mark.gpu

# What a user does with the workaround. It prints the ops of the optimized program.
DEPLOY = """
import json, pathlib, sys
import numpy as np
from paddle.base import core

def configured():
    config = core.AnalysisConfig("./model.pdmodel", "./model.pdiparams")
    config.switch_use_feed_fetch_ops(False)
    return config

config = configured()
config.collect_shape_range_info("ranges")
config.disable_mkldnn()
predictor = core.create_paddle_predictor(config)
inputs = {path.stem: np.load(path).values() for path in pathlib.Path().glob("*.npz")}
for feed in zip(*inputs.values()):
    for name, array in zip(inputs, feed):
        predictor.get_input_tensor(name).copy_from_cpu(array)
    predictor.zero_copy_run()
del predictor  # which writes the ranges

config = configured()
config.enable_use_gpu(64, 0)
config.enable_tensorrt_engine(min_subgraph_size=0)
config.enable_tuned_tensorrt_dynamic_shape("ranges", False)
exec(sys.argv[1])
predictor = core.create_paddle_predictor(config)
block = predictor.program().block(0)
print(json.dumps([block.op(index).type() for index in range(block.op_size())]))
"""


def saved(case, folder, executor):
    """Writes the case as a model, and returns the arguments that give it its feeds."""
    arguments = [executor.prepare(case).job.model.write(folder)[0]]
    for name, span in case.ranges.items():
        np.savez(path := folder / f"{name}.npz", *(feed[name] for feed in case.feeds))
        arguments += [
            f"--input={name}={path}",
            *[f"--shape={shape_text(name, span)}"] * bool(span.opt),
        ]
    return [*arguments, f"--precision={case.precision}"]


@pytest.mark.parametrize(
    ("name", "outcome"),
    [
        ("cumsum_reverse", "mismatch"),
        ("clip_int32", "crash"),
        ("roll_negative_axis", "build-error"),
    ],
)
def test_a_planted_bug_is_named_and_its_workaround_keeps_the_op_out(tmp_path, name, outcome):
    case = load_case(CASES / "paddle-trt" / f"{name}.json")
    with start() as executor:
        model = saved(buried(case, 30), tmp_path, executor)
    done = trt_ut("model", *model, "--backend=paddle-trt", "--shrink-runs=25", cwd=tmp_path)
    print(done.stdout)
    (finding,) = results_in(tmp_path / "trt-ut-report")["findings"]
    assert (finding["op"], finding["outcome"]) == (case.op.type, outcome)
    assert finding["cause"] and finding["culprit"]["without"] == "pass"

    command = [sys.executable, "-c", DEPLOY, finding["culprit"]["workaround"]]
    environment = worker_environment(this_install(), tmp_path, gpu=True)
    deployed = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
    assert deployed.returncode == 0, deployed.stderr.decode()[-2000:]
    ops = json.loads(deployed.stdout.splitlines()[-1])
    print(ops)
    assert set(ops) - {"feed", "fetch"} == {"tensorrt_engine", case.op.type}

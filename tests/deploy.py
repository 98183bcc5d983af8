"""What a user does with a workaround: `deploy.py LINES [fp32|fp16|cpu]`, beside the model.

It compares the predictor with native Paddle on the feeds in *.npz, and prints its ops.
"""

import json
import sys
from pathlib import Path

import numpy as np
import paddle
from paddle.base import core

lines, mode = sys.argv[1:]
inputs = {path.stem: np.load(path).values() for path in Path().glob("*.npz")}
feeds = [dict(zip(inputs, each, strict=True)) for each in zip(*inputs.values(), strict=True)]


def configured():
    config = core.AnalysisConfig("./model.pdmodel", "./model.pdiparams")
    config.switch_use_feed_fetch_ops(False)
    if hasattr(config, "enable_new_ir"):
        config.enable_new_ir(False)
        config.enable_new_executor(False)
    return config


def results(config):
    predictor, found = core.create_paddle_predictor(config), []
    for feed in feeds:
        for name, array in feed.items():
            predictor.get_input_tensor(name).copy_from_cpu(array)
        predictor.zero_copy_run()
        names = predictor.get_output_names()
        found += [predictor.get_output_tensor(name).copy_to_cpu() for name in names]
    block = predictor.program().block(0)
    return found, [block.op(index).type() for index in range(block.op_size())]


config = configured()
config.switch_ir_optim(False)
config.disable_mkldnn()
config.collect_shape_range_info("ranges")
expected, _ = results(config)

config = configured()
if mode == "cpu":
    config.pass_builder().set_passes(["conv_bn_fuse_pass"])
else:
    precision = config.Precision.Half if mode == "fp16" else config.Precision.Float32
    config.enable_use_gpu(64, 0)
    config.enable_tensorrt_engine(min_subgraph_size=0, precision_mode=precision)
    config.enable_tuned_tensorrt_dynamic_shape("ranges", False)
exec(lines, {"config": config, "paddle": paddle})
actual, ops = results(config)
for wanted, got in zip(expected, actual, strict=True):
    assert got.shape == wanted.shape, (got.shape, wanted.shape)
    np.testing.assert_allclose(got, wanted, atol=0.01 * np.abs(wanted).max())
print(json.dumps(ops))

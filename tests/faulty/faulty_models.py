"""Backends that get some ops of a model wrong."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np

from trt_ut import Backend, BackendInfo, Engine, OpConfig
from trt_ut.backends.onnx.runtime import OnnxRuntime
from trt_ut.backends.paddle.model import build_model
from trt_ut.backends.paddle.pir.workaround import workaround


class FaultyOp(OnnxRuntime):
    """The real ONNX route, with each tanh and each approximate gelu 1% too large."""

    def build(self, job, folder):
        ops = []
        for op in job.case.ops:
            ops.append(op)
            if op.type == "tanh" or op.attrs.get("approximate"):
                (name,) = op.outputs["Out"]
                ops[-1] = replace(op, outputs={"Out": [f"{name}.right"]})
                ops.append(OpConfig("scale", {"X": [f"{name}.right"]}, op.outputs, {"scale": 1.01}))
        model, _ = build_model(replace(job.case, ops=ops), single=True)
        return super().build(replace(job, single=model), folder)


class FaultySlowOp(FaultyOp):
    """As on a GPU, a model's ops are not each judged alone."""

    _quick = False


class FaultyFallback(OnnxRuntime):
    """The real ONNX route, which claims as Paddle-TRT does that Paddle runs what it declines."""

    route = ()


class FaultyHalf(Backend):
    """A chain in NumPy that takes Paddle 3's settings. In fp16 its tensors are stored in half.

    Its tanh is 10% too large, and in half so is its sin. Its cos is wrong whatever the settings.
    """

    _workaround = staticmethod(workaround)

    def start(self):
        return BackendInfo({})

    def build(self, job, folder):
        case, config = job.case, SimpleNamespace(disable_ops=[], ops_run_float=[])
        exec(case.trial.lines if case.trial else "", {"trt_config": config})

        def run(feed):
            tensors = dict(feed)
            for op in case.ops:
                x, native = tensors[op.input_names[0]], f"pd_op.{op.type}" in config.disable_ops
                single = native or f"pd_op.{op.type}" in config.ops_run_float
                half = case.precision == "fp16" and not single
                x = x.astype(np.float16 if half else np.float32).astype(np.float32)
                y = x * op.attrs["scale"] if op.type == "scale" else getattr(np, op.type)(x)
                wrong = {"tanh": not native, "sin": half, "cos": True}.get(op.type, False)
                y = y * np.float32(1 + wrong / 10)
                tensors[op.output_names[0]] = y.astype(np.float16 if half else np.float32)
            return {name: tensors[name].astype(np.float32) for name in case.outputs}

        return Engine(run)

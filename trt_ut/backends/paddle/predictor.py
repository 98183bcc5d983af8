"""Paddle Inference predictors, and the canary for Paddle's own GPU kernels."""

from __future__ import annotations

import copy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from ...core.case import Arrays, Case
from ...core.errors import UnavailableError
from ...core.program import Array, OpConfig
from ..base import Model
from ..packages import TRT_REMEDY
from .model import build_model, core

CANARY = Case(
    ops=[OpConfig("scale", {"X": ["x"]}, {"Out": ["y"]}, {"scale": 2.0, "bias": 1.0})],
    outputs=["y"],
    feeds=[{"x": np.array([[1.0, -2.0, 3.0]], np.float32)}],
)


def canary_is_right(outputs: Arrays) -> bool:
    return bool(np.array_equal(outputs["y"], CANARY.feeds[0]["x"] * 2 + 1))


def model_config(model: Model, folder: Path | None = None) -> Any:
    """With a folder, Paddle reads the model from files there."""
    config = core.AnalysisConfig()
    if folder:
        config.set_model(*model.write(folder))
    else:
        params = model.params
        config.set_model_buffer(model.program, len(model.program), params, len(params))
    config.disable_glog_info()  # errors still reach stderr
    config.switch_use_feed_fetch_ops(False)
    if hasattr(config, "enable_new_ir"):
        config.enable_new_ir(False)
        config.enable_new_executor(False)
    return config


def new_config(model: Model, *, gpu: bool, folder: Path | None = None) -> Any:
    config = model_config(model, folder)
    if gpu:
        config.enable_use_gpu(64, 0)
    else:
        config.disable_gpu()
        (getattr(config, "disable_onednn", None) or config.disable_mkldnn)()
    return config


def set_profile(config: Any, case: Case) -> None:
    ends = ("min", "max", "opt")
    config.set_trt_dynamic_shape_info(
        *({name: list(getattr(span, end)) for name, span in case.ranges.items()} for end in ends)
    )


class Predictor:
    """Runs feeds from the host."""

    def __init__(self, config: Any, case: Case) -> None:
        self._case = case
        self._hold(core.create_paddle_predictor(config))

    def _hold(self, native: Any) -> None:
        self.native, self._execute = native, native.zero_copy_run
        self._input, self._output = native.get_input_tensor, native.get_output_tensor

    def clone(self) -> Predictor:
        other = copy.copy(self)
        other._hold(self.native.clone())
        return other

    def close(self) -> None:
        """Destroy Paddle's predictor now, whatever still refers to this object."""
        del self.native, self._execute, self._input, self._output

    def ops(self) -> list[str]:
        """The op types of the optimized program."""
        block = self.native.program().block(0)
        return [block.op(index).type() for index in range(block.op_size())]

    def run(self, feed: Arrays) -> dict[str, Array]:
        self.execute(feed)
        return self.outputs()

    def execute(self, feed: Arrays) -> None:
        for name, array in feed.items():
            self._set(name, np.asarray(array, order="C"))
            if name in self._case.lod:
                self._input(name).set_lod(self._case.lod[name])
        self._execute()

    def shapes(self, names: list[str]) -> dict[str, list[int]]:
        """Without optimization, every tensor of the last run is still there."""
        return {name: self._output(name).shape() for name in names}

    def outputs(self) -> dict[str, Array]:
        # By position, because a pass may rename an output, as the one for NHWC does.
        names = zip(self._case.outputs, self.native.get_output_names(), strict=True)
        return {name: self._output(now).copy_to_cpu() for name, now in names}

    def _set(self, name: str, array: Array) -> None:
        self._input(name).copy_from_cpu(array)

    def read_inputs(self) -> dict[str, Array]:
        return {}


class DevicePredictor(Predictor):
    """Gives each device input one GPU buffer, which all feeds share and Paddle does not copy.

    Only Paddle's newer predictor class can share a buffer, and that one cannot show its program.
    """

    def __init__(self, config: Any, case: Case) -> None:
        self._case = case
        self.native = native = core.create_predictor(config)
        self._input, self._output = native.get_input_handle, native.get_output_handle
        self._execute = native.run
        self._place = core.CUDAPlace(0)
        self._buffers = {name: core.LoDTensor() for name in case.device_inputs}
        for name, buffer in self._buffers.items():
            buffer.set(np.ones(case.ranges[name].max, case.feeds[0][name].dtype), self._place)

    def _set(self, name: str, array: Array) -> None:
        if name in self._buffers:
            self._buffers[name].set(array, self._place)  # allocates only to grow
            self._input(name).share_external_data(self._buffers[name])
        else:
            super()._set(name, array)

    def read_inputs(self) -> dict[str, Array]:
        return {name: np.array(buffer) for name, buffer in self._buffers.items()}


class Clones:
    """A predictor and its clone, each on a thread. They take the feeds in turn, the clone first.

    Meanwhile the other runs the feed before, so whatever they wrongly share shows in the outputs.
    """

    def __init__(self, predictor: Predictor, case: Case) -> None:
        self._predictors, self._before = [predictor, predictor.clone()], case.feeds[-1]

    def run(self, feed: Arrays) -> dict[str, Array]:
        self._predictors.reverse()
        with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other:
            runs = zip((one, other), self._predictors, (feed, self._before), strict=True)
            for each in [thread.submit(predictor.execute, own) for thread, predictor, own in runs]:
                each.result()
        self._before = feed
        return self._predictors[0].outputs()


def native_predictor(case: Case, model: Model, *, gpu: bool) -> Predictor:
    config = new_config(model, gpu=gpu)
    config.switch_ir_optim(False)
    return Predictor(config, case)


def gpu_name() -> str:
    if not core.is_compiled_with_cuda():
        raise UnavailableError(f"The installed Paddle is a CPU build. {TRT_REMEDY}")
    if not core.get_cuda_device_count():
        raise UnavailableError(
            "Paddle sees no GPU: check nvidia-smi, the driver and CUDA_VISIBLE_DEVICES. "
            "To go on without TensorRT, pass --backend onnxruntime."
        )
    return str(core.get_device_properties(0).name)


def gpu_kernel_fault() -> str | None:
    """None if Paddle's own GPU kernels compute on this card, else a sentence that says so."""
    card = gpu_name()
    model, _ = build_model(CANARY, single=True)
    try:
        if canary_is_right(native_predictor(CANARY, model, gpu=True).run(CANARY.feeds[0])):
            return None
    except (OSError, RuntimeError):
        pass
    return f"Paddle's own GPU kernels do not work on {card}"

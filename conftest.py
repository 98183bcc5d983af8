"""Settings for this repository's own tests."""

import functools
import importlib.metadata
import os

import pytest

from trt_ut.backends.gpus import visible_gpus

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@functools.cache
def _why_no_gpu():
    if not visible_gpus():
        return "needs an NVIDIA GPU, and the driver shows none"
    if not any(importlib.metadata.distributions(name="paddlepaddle-gpu")):
        return "needs paddlepaddle-gpu: install the trt extra"
    return None


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (reason := _why_no_gpu()):
        pytest.skip(reason)

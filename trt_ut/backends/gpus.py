"""The machine's GPUs, read from the driver's management library so that CUDA is not started."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pynvml as nvml

_SMALLEST_MIG_MIB = 4864


@dataclass(frozen=True)
class Gpu:
    index: str  # empty for a MIG device
    uuid: str
    free_mib: int
    name: str


def visible_gpus() -> list[Gpu]:
    return chosen(_devices(), os.environ.get("CUDA_VISIBLE_DEVICES"))


def chosen(devices: Sequence[Gpu], visible: str | None) -> list[Gpu]:
    """Those that CUDA takes when CUDA_VISIBLE_DEVICES has this value."""
    if visible is None:
        return [gpu for gpu in devices if gpu.index]
    found = []
    for wanted in filter(None, map(str.strip, visible.split(","))):
        named = [gpu for gpu in devices if wanted == gpu.index or gpu.uuid.startswith(wanted)]
        unlisted = devices and wanted.startswith("MIG-")  # as the older MIG-GPU-.../1/0 form is
        found += named or ([Gpu("", wanted, _SMALLEST_MIG_MIB, "MIG device")] if unlisted else [])
    return found


def _devices() -> list[Gpu]:
    try:
        nvml.nvmlInit()
    except nvml.NVMLError:
        return []
    found = []
    for index in range(nvml.nvmlDeviceGetCount()):
        with contextlib.suppress(nvml.NVMLError):  # a card that is lost, or one without MIG
            found.append(_gpu(card := nvml.nvmlDeviceGetHandleByIndex(index), str(index)))
            for slot in range(nvml.nvmlDeviceGetMaxMigDeviceCount(card)):
                with contextlib.suppress(nvml.NVMLError):  # an empty slot
                    found.append(_gpu(nvml.nvmlDeviceGetMigDeviceHandleByIndex(card, slot)))
    nvml.nvmlShutdown()
    return found


def _gpu(handle: Any, index: str = "") -> Gpu:
    free = 0
    with contextlib.suppress(nvml.NVMLError):  # a card that is split into MIG devices may not tell
        free = nvml.nvmlDeviceGetMemoryInfo(handle).free >> 20
    return Gpu(index, nvml.nvmlDeviceGetUUID(handle), free, nvml.nvmlDeviceGetName(handle))

"""How many scan processes and workers a machine has room for."""

from __future__ import annotations

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass

import psutil

from ..backends.gpus import Gpu, visible_gpus

# A card keeps up with about five processes of quick builds. The others compile kernels, as the
# pointwise ops do for each new rank and dtype, which takes a core each.
PROCESSES_A_GPU = 12
_MAX_SPARES = 5
# Each worker's start holds up the card's other builds, which a third lane does not win back.
_MAX_LANES = 2
_GPU_WORKER_MIB = 1536
_HOST_WORKER_MIB = 2048
_CPU_PROCESS_MIB = 1024


@dataclass(frozen=True)
class Share:
    """What one scan process may use for a backend."""

    device: str | None = None  # None leaves the choice of GPU alone
    lanes: int = 1  # cases that are built at once, each in a worker of its own
    max_spares: int = 1


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _free_mib() -> int:
    return int(psutil.virtual_memory().available >> 20)


def auto_processes(
    gpus: Sequence[Gpu], cores: int | None = None, free_mib: int | None = None
) -> int:
    """On a GPU each needs two workers and a core and a third; on the CPU, one core."""
    cores, free_mib = cores or _cores(), free_mib or _free_mib()
    if not gpus:
        return max(1, min(cores, free_mib // _CPU_PROCESS_MIB))
    return max(1, min(len(_places(gpus)), cores * 3 // 4, free_mib // (3 * _HOST_WORKER_MIB)))


def _places(gpus: Sequence[Gpu]) -> list[Gpu]:
    """A card for each process that there is room for, taking the cards in turn."""
    room = [
        gpu
        for turn in range(1, PROCESSES_A_GPU + 1)
        for gpu in gpus
        if gpu.free_mib >= turn * 2 * _GPU_WORKER_MIB
    ]
    return room or [max(gpus, key=lambda gpu: gpu.free_mib)]


def share_of_machine(number: int = 0, processes: int = 1, allowed: int = 1) -> Share:
    """For one of the processes. Room for `allowed` ones that they leave unused goes to lanes."""
    lanes = max(1, min(allowed // processes, _MAX_LANES))
    gpus = visible_gpus()
    if not gpus:
        return Share(lanes=lanes)
    places = list(itertools.islice(itertools.cycle(_places(gpus)), max(processes, number + 1)))
    gpu = places[number]
    neighbours = places.count(gpu)
    room = min(
        gpu.free_mib // _GPU_WORKER_MIB // neighbours - lanes,
        _free_mib() // _HOST_WORKER_MIB // processes - lanes - 1,
        _cores() // processes,
    )
    return Share(gpu.uuid if len(gpus) > 1 else None, lanes, max(1, min(_MAX_SPARES, room)))

"""How many jobs and spares a machine has room for."""

from __future__ import annotations

import os
from collections.abc import Sequence

import psutil

from ..backends.gpus import Gpu, visible_gpus

# A card keeps up with about five jobs of quick builds. The others compile kernels, a core each.
JOBS_A_GPU = 12
MAX_SPARES = 5
_MAX_LANES = 4
_GPU_WORKER_MIB = 1536
_HOST_WORKER_MIB = 2048
_CPU_JOB_MIB = 1024


def _cores() -> int:
    return len(os.sched_getaffinity(0))


def _free_mib() -> int:
    return int(psutil.virtual_memory().available >> 20)


def auto_jobs(gpus: Sequence[Gpu], cores: int | None = None, free_mib: int | None = None) -> int:
    """A GPU job needs a worker, a spare and a core and a third; a CPU job needs one core."""
    cores, free_mib = cores or _cores(), free_mib or _free_mib()
    if not gpus:
        return max(1, min(cores, free_mib // _CPU_JOB_MIB))
    each = min(JOBS_A_GPU, *(gpu.free_mib // (2 * _GPU_WORKER_MIB) for gpu in gpus))
    return max(1, min(each * len(gpus), cores * 3 // 4, free_mib // (3 * _HOST_WORKER_MIB)))


def jobs_and_lanes(allowed: int, ops: int) -> tuple[int, int]:
    """An op is one job's work. Room for more jobs than ops goes to building cases side by side."""
    jobs = min(allowed, max(ops, 1))
    return jobs, min(allowed // jobs, _MAX_LANES)


def share_of_machine(job: int, jobs: int) -> tuple[str | None, int]:
    """The GPU of one job (None to leave the choice alone), and how many spares it may keep."""
    gpus = visible_gpus()
    if not gpus:
        return None, 1
    gpu = gpus[job % len(gpus)]
    neighbours = -(-jobs // len(gpus))
    room = min(
        gpu.free_mib // _GPU_WORKER_MIB // neighbours - 1,
        _free_mib() // _HOST_WORKER_MIB // jobs - 2,
        _cores() // jobs,
    )
    return gpu.uuid if len(gpus) > 1 else None, max(1, min(MAX_SPARES, room))

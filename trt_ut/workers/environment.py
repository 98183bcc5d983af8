"""A worker's environment: switches for the stack, and the pip-installed NVIDIA libraries."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ..backends.packages import WHEEL_FOLDERS
from .install import Install

#: Standalone scripts set these too.
SWITCHES = {
    "ORT_DISABLE_TELEMETRY": "1",
    "NVIDIA_TF32_OVERRIDE": "0",  # fp32 means fp32
    "FLAGS_enable_pir_api": "0",
}
_FORCED = {**SWITCHES, "PYTHONUNBUFFERED": "1", "PYTHONWARNINGS": "ignore"}
_DEFAULTS = {
    "FLAGS_trt_ibuilder_cache": "1",  # without it every build loads TensorRT's kernels again
    "FLAGS_call_stack_level": "1",
    "CUDA_MODULE_LOADING": "LAZY",
    "CUDA_CACHE_MAXSIZE": str(4 << 30),  # kernels compiled for this card serve later workers
    "FLAGS_enable_pir_in_executor_trace_run": "1",  # else each program gets threads that spin
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


def worker_environment(
    install: Install, scratch: Path, *, gpu: bool, device: str | None = None
) -> dict[str, str]:
    environment = {**_DEFAULTS, **install.variables, **_FORCED}
    if not gpu or device is not None:
        environment["CUDA_VISIBLE_DEVICES"] = device if gpu and device else ""
    link_libraries(environment, scratch / "lib", map(Path, install.path))
    return environment


def wheel_folders(roots: Iterable[Path]) -> list[Path]:
    """The folders of NVIDIA's wheels that hold libraries, the first found of each."""
    found: dict[str, Path] = {}
    for root in roots:
        for name in WHEEL_FOLDERS:
            if name not in found and any((root / name).glob("lib*.so.*")):
                found[name] = (root / name).absolute()
    return list(found.values())


def link_libraries(environment: dict[str, str], links: Path, roots: Iterable[Path]) -> None:
    """Put the wheels' libraries on the library path, under the bare names that Paddle loads.

    Without such wheels the path stays as it is, which leaves a system install in charge.
    """
    folders = wheel_folders(roots)
    for folder in folders:
        links.mkdir(exist_ok=True)
        for library in sorted(folder.glob("lib*.so.*")):
            link = links / (library.name.partition(".so.")[0] + ".so")
            if not link.is_symlink():
                link.symlink_to(library)
    if folders:
        paths = [*map(str, (links, *folders)), environment.get("LD_LIBRARY_PATH")]
        environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, paths))

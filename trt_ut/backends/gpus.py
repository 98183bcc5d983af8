"""The machine's GPUs, read from nvidia-smi so that CUDA is not started."""

import os
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str
    free_mib: int
    name: str


def visible_gpus() -> list[Gpu]:
    query = ["--query-gpu=index,uuid,memory.free,name", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(
            ["nvidia-smi", *query], capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    return parse_gpus(listing, os.environ.get("CUDA_VISIBLE_DEVICES"))


def parse_gpus(listing: str, visible: str | None) -> list[Gpu]:
    rows = [line.split(", ", 3) for line in listing.splitlines()]
    gpus = [Gpu(r[0], r[1], int(r[2]) if r[2].isdigit() else 0, r[3]) for r in rows if len(r) == 4]
    if visible is None:
        return gpus
    wanted = [entry.strip() for entry in visible.split(",") if entry.strip()]
    return [
        gpu for entry in wanted for gpu in gpus if entry == gpu.index or gpu.uuid.startswith(entry)
    ]

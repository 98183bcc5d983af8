"""The machine's GPUs, read from nvidia-smi so that CUDA is not started."""

import os
import re
import subprocess
from dataclasses import dataclass

_MIG = re.compile(r"MIG (\S*?(\d+)gb\S*) +Device +\d+: \(UUID: (MIG-[^)]+)\)")
_SMALLEST_MIG_MIB = 4864


@dataclass(frozen=True)
class Gpu:
    index: str
    uuid: str
    free_mib: int
    name: str


def visible_gpus() -> list[Gpu]:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = _nvidia_smi("--query-gpu=index,uuid,memory.free,name", "--format=csv,noheader,nounits")
    return parse_gpus(cards, visible, _nvidia_smi("-L") if "MIG-" in (visible or "") else "")


def _nvidia_smi(*arguments: str) -> str:
    try:
        command = ["nvidia-smi", *arguments]
        return subprocess.run(
            command, capture_output=True, text=True, timeout=30, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def parse_gpus(cards: str, visible: str | None, instances: str = "") -> list[Gpu]:
    """`instances` lists the MIG devices. Their free memory is not told, so all of it counts."""
    rows = [line.split(", ", 3) for line in cards.splitlines()]
    gpus = [Gpu(r[0], r[1], int(r[2]) if r[2].isdigit() else 0, r[3]) for r in rows if len(r) == 4]
    if visible is None:
        return gpus
    migs = [Gpu("", id_, int(gb) * 950, f"MIG {name}") for name, gb, id_ in _MIG.findall(instances)]
    found = []
    for wanted in filter(None, map(str.strip, visible.split(","))):
        named = [
            gpu for gpu in (*gpus, *migs) if wanted == gpu.index or gpu.uuid.startswith(wanted)
        ]
        unlisted = gpus and wanted.startswith("MIG-")  # as the older MIG-GPU-.../1/0 form is
        found += named or ([Gpu("", wanted, _SMALLEST_MIG_MIB, "MIG device")] if unlisted else [])
    return found

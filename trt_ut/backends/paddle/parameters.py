"""The weights of a saved model, which stay in its parameter files."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...core.errors import UsageError
from ...core.program import Array
from ...core.saved import ModelFiles, mapped
from .model import DTYPE_NAMES, framework_pb2

_ITS_OWN = "Give the parameter file that was saved with the program."


def read_weights(
    files: ModelFiles,
    names: Sequence[str],
    types: Mapping[str, tuple[str, tuple[int, ...]]],
) -> dict[str, Array]:
    """One file holds them all in name order, or each has a file of its name."""
    folder = files.program.parent
    held = {files.params: names} if files.params else {folder / name: [name] for name in names}
    weights = {}
    for path, own in held.items():
        if (
            not path.is_file()
            or folder not in path.parents
            or ".." in path.relative_to(folder).parts
        ):
            wanted = f"{files.program.stem}.pdiparams" if files.program.suffix else "__params__"
            raise UsageError(f"{files.program}: its weights are missing. Put {wanted} beside it.")
        with path.open("rb") as file:
            for name in own:
                weights[name] = _record(file, path, name, types[name])
            if file.read(1):
                raise UsageError(f"{path}: it holds more than this program's weights. {_ITS_OWN}")
    return weights


def _record(file: BinaryIO, path: Path, name: str, wanted: tuple[str, tuple[int, ...]]) -> Array:
    """A version, no level of detail, a version, the length of the type, the type, the bytes."""
    dtype, shape = wanted
    cut_off = UsageError(f"{path}: it is truncated, at the weight {name!r}. Copy it again in full.")
    if len(head := file.read(20)) < 20:
        raise cut_off
    *versions, length = struct.unpack("<IQII", head)
    if any(versions) or length > 256:
        raise UsageError(f"{path}: not an inference model's parameter file. {_ITS_OWN}")
    if len(header := file.read(length)) < length:
        raise cut_off
    desc = framework_pb2.VarType.TensorDesc.FromString(header)
    if (DTYPE_NAMES.get(desc.data_type), math.prod(desc.dims)) != (dtype, math.prod(shape)):
        raise UsageError(f"{path}: {name!r} is not the program's {dtype} {list(shape)}. {_ITS_OWN}")
    start = file.tell()
    if file.seek(math.prod(shape) * np.dtype(dtype).itemsize, 1) > path.stat().st_size:
        raise cut_off
    return mapped(str(path), start, dtype, tuple(desc.dims))

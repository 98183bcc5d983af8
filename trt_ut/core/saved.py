"""A saved inference model: its files, and its weights, which stay in them."""

from __future__ import annotations

import math
import mmap
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, SupportsIndex

import numpy as np

from .blocks import Block
from .errors import UsageError
from .program import Array, OpConfig
from .wiring import results_of

MAX_BYTES = 4 << 30
_OLD_PROGRAM = "__model__"
_OLD_PARAMS = ("__params__", "params")
_SUFFIXES = (".pdmodel", ".pdiparams", ".pdparams")
_SAVE = "Give an inference model, as paddle.jit.save or paddle.static.save_inference_model writes."
_mapped: dict[str, mmap.mmap] = {}


@dataclass(frozen=True)
class ModelFiles:
    program: Path
    params: Path | None  # None if each weight has a file of its own, or there is none

    @property
    def is_pir(self) -> bool:
        return self.program.suffix == ".json"


@dataclass(frozen=True)
class SavedModel:
    ops: Sequence[OpConfig]
    inputs: Mapping[str, tuple[str, tuple[int, ...]]]  # the dtype, and the shape with -1s
    outputs: Sequence[str]
    weights: Mapping[str, Array]
    dtypes: Mapping[str, str]  # of the computed tensors
    flow: Block | None = None  # if it has control flow, which no case can hold

    @property
    def fixed_weights(self) -> dict[str, Array]:
        """Those that no op writes to."""
        written = {name for op in self.ops for name in results_of(op)}
        return {name: array for name, array in self.weights.items() if name not in written}


def refuse_model(path: Path) -> None:
    """For the commands that take case files or op modules."""
    inside = path.is_dir() and any(map(_is_model_file, path.iterdir()))
    beside = any(_beside(path, suffix).is_file() for suffix in (".pdmodel", ".pdiparams"))
    if inside or beside or _is_model_file(path):
        raise UsageError(f"{path}: this is a saved model. Check it with `trt_ut model`.")


def _is_model_file(path: Path) -> bool:
    return path.suffix in _SUFFIXES or path.name == _OLD_PROGRAM or _is_pir(path)


def _is_pir(path: Path) -> bool:
    """Paddle writes `base_code` first, which no case file has."""
    if path.suffix != ".json" or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return b'"base_code"' in file.read(64) or path.with_suffix(".pdiparams").is_file()


def _beside(prefix: Path, suffix: str) -> Path:
    return Path(f"{prefix}{suffix}")


def model_files(path: Path) -> ModelFiles:
    """From a folder, a prefix, or either of the files."""
    prefix = path.with_suffix("") if path.suffix in (".pdmodel", ".pdiparams", ".json") else path
    inside = sorted(path.iterdir()) if path.is_dir() else []
    near = [path, *inside, *(_beside(prefix, suffix) for suffix in (".json", *_SUFFIXES))]
    files = [each for each in dict.fromkeys(near) if each.is_file()]
    older = [each for each in files if each.suffix == ".pdmodel" or each.name == _OLD_PROGRAM]
    pir = [each for each in files if _is_pir(each)]
    programs = [path] if path in (*older, *pir) else [*older, *pir]
    if len(programs) > 1:
        raise UsageError(f"{path}: give one of {', '.join(each.name for each in programs)}")
    if programs and path.suffix != ".pdparams":
        (program,) = programs
        names = _OLD_PARAMS if program.name == _OLD_PROGRAM else [f"{program.stem}.pdiparams"]
        params = (program.with_name(name) for name in names)
        found = next((each.absolute() for each in params if each.is_file()), None)
        for file in filter(None, (program, found)):
            if file.stat().st_size > MAX_BYTES:
                raise UsageError(f"{file}: the file is over the limit of 4 GiB")
        return ModelFiles(program.absolute(), found)
    if any(each.suffix == ".pdparams" for each in files):
        raise UsageError(f"{path}: .pdparams holds training weights, and is never loaded. {_SAVE}")
    problem = (
        "there is no .pdmodel, __model__ or PIR .json file" if files or inside else "no such model"
    )
    raise UsageError(f"{path}: {problem}. {_SAVE}")


class _InFile(np.ndarray[Any, Any]):
    """It is pickled as its place in the file. What is made from it is an ordinary array."""

    place: tuple[str, int, str, tuple[int, ...]] | None = None

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return (mapped, self.place) if self.place else np.asarray(self).__reduce__()


def mapped(path: str, offset: int, dtype: str, shape: tuple[int, ...]) -> Array:
    array = np.frombuffer(_file(path), dtype, math.prod(shape), offset).reshape(shape).view(_InFile)
    array.place = (path, offset, dtype, shape)
    return array


def _file(path: str) -> mmap.mmap:
    if path not in _mapped:
        with open(path, "rb") as file:
            _mapped[path] = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return _mapped[path]


def page_out() -> None:
    """Let go of the weights that this process has read. They are read again as needed."""
    for each in list(_mapped.values()):
        each.madvise(mmap.MADV_DONTNEED)

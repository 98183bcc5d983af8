"""Where the packages under test come from, and whether two installs load the same files."""

from __future__ import annotations

import filecmp
import importlib.util
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import psutil

from ..backends.paddle.pir.marker import MARKER
from ..backends.paddle.pir.source import PACKAGE
from ..backends.paddle.reference import PYTHON_CONVERTERS
from ..bugs.entry import NOT_OF_THE_INSTALL

#: For each package, its folder or its one file.
Origins = Mapping[str, str]


def find_origins(names: Iterable[str], source: str | None = None) -> dict[str, str]:
    """In a started worker, of the names in its `versions`. `source` is Paddle's source folder."""
    found = {name: module_origin(name) for name in names if name not in NOT_OF_THE_INSTALL}
    if "tensorrt" in found:  # Paddle loads the library itself, and not through that package
        mapped = (each.path for each in psutil.Process().memory_maps())
        found["tensorrt"] = next((p for p in mapped if "/libnvinfer.so" in p), found["tensorrt"])
    if source and PYTHON_CONVERTERS in found:
        found[PYTHON_CONVERTERS] = str(Path(source, PACKAGE))
        found["marker"] = str(marker) if (marker := Path(source, MARKER)).is_file() else ""
    return {name: path for name, path in found.items() if path}


def module_origin(name: str) -> str:
    """Empty if no module has that name. Nothing is imported."""
    spec = name.isidentifier() and importlib.util.find_spec(name)
    if not (spec and spec.has_location and spec.origin):
        return ""
    return os.path.dirname(spec.origin) if spec.submodule_search_locations else spec.origin


def same_files(one: Origins, other: Origins) -> bool:
    """Whether each package is in one place for both, or one's code is a copy of the other's."""
    if one.keys() != other.keys():
        return False
    try:
        apart = [name for name in one if not os.path.samefile(one[name], other[name])]
        ours, theirs = (_code(origins, apart) for origins in (one, other))
        # Sizes first, since Paddle's libraries take seconds to read.
        return (
            ours.keys() == theirs.keys()
            and all(ours[key].stat().st_size == theirs[key].stat().st_size for key in ours)
            and all(filecmp.cmp(ours[key], theirs[key], shallow=False) for key in ours)
        )
    except OSError:
        return False


def _code(origins: Origins, names: Iterable[str]) -> dict[Path, Path]:
    """The modules and libraries of these packages, by their places within them."""
    files = {}
    for name in names:
        root = Path(origins[name])
        for file in [root] if root.is_file() else (*root.rglob("*.py"), *root.rglob("*.so*")):
            files[name / file.relative_to(root)] = file
    return files

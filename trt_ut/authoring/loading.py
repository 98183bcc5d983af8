"""Finding and loading op modules."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType

import pytest

from ..core.errors import UsageError
from ..core.files import shipped_folder
from ..core.program import PIR_PREFIX
from .base import TrtLayerAutoScanTest
from .installed import importing_paddle
from .mistakes import describe_error

_PIR_STEM = "pd_op_"


def module_name(op: str) -> str:
    return f"test_{op.replace(PIR_PREFIX, _PIR_STEM)}.py"


def suite_folder() -> Path:
    return shipped_folder("test_cases")


def suite_modules() -> dict[str, Path]:
    """The built-in op modules, by op. Each is named after its op."""
    paths = suite_folder().glob("*/test_*.py")
    ops = {path.stem.removeprefix("test_").replace(_PIR_STEM, PIR_PREFIX): path for path in paths}
    return dict(sorted(ops.items()))


def uncovered() -> ModuleType:
    """The suite's reasons for the converters that have no op module."""
    module = load_module(suite_folder() / "uncovered.py")
    assert module
    return module


def load_module(path: Path) -> ModuleType | None:
    """Under the name that pytest would give it. None if the module skips itself."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    try:
        with importing_paddle():
            module = importlib.import_module(".".join(parts))
    except pytest.skip.Exception as skip:
        print(f"trt_ut: {path} is skipped: {skip}", file=sys.stderr)
        return None
    except (Exception, SystemExit) as error:
        raise UsageError(describe_error(error, path)) from None
    if Path(module.__file__ or "").resolve() != path.resolve():
        raise UsageError(f"{path}: its name clashes with {module.__file__}; rename one of them")
    return module


def op_classes(module: ModuleType) -> list[type[TrtLayerAutoScanTest]]:
    """Not the shared bases, nor the classes that it imports from other op modules."""
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, TrtLayerAutoScanTest)
        and value.op
        and value.__module__ == module.__name__
    ]


def classes_of(paths: Iterable[Path]) -> list[tuple[Path, type[TrtLayerAutoScanTest]]]:
    modules = {path: load_module(path) for path in paths}
    return [(path, test) for path, found in modules.items() if found for test in op_classes(found)]


def suite_classes() -> list[tuple[Path, type[TrtLayerAutoScanTest]]]:
    return classes_of(suite_modules().values())

"""Finding op modules and choosing among them."""

from __future__ import annotations

import difflib
import fnmatch
import importlib
import sys
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pytest

from ..core.errors import UsageError
from ..engine.options import Options
from ..targets.op_module import describe_error
from .base import TrtLayerAutoScanTest


def suite_folder() -> Path:
    """The checkout's test_cases, or else the installed copy."""
    package = Path(__file__).parents[1]
    checkout = package.parent / "test_cases"
    return checkout if (package.parent / "setup.cfg").is_file() else package / "test_cases"


def suite_modules() -> dict[str, Path]:
    """The built-in op modules, by op. Each is named after its op."""
    paths = suite_folder().glob("*/test_*.py")
    return dict(sorted((path.stem.removeprefix("test_"), path) for path in paths))


def chosen_ops(available: Collection[str], options: Options) -> list[str]:
    return shard_of(select_ops(available, options.op), options.shard)


def select_ops(available: Collection[str], patterns: Sequence[str]) -> list[str]:
    """The ops that match any pattern, sorted; all of them without patterns."""
    chosen = set() if patterns else set(available)
    for pattern in patterns:
        matches = fnmatch.filter(available, pattern)
        if not matches:
            near = difflib.get_close_matches(pattern.lower(), available, 4, 0.5)
            hint = f"Nearest: {', '.join(near)}." if near else "`trt_ut list` shows them."
            raise UsageError(f"no op module matches {pattern!r}. {hint}")
        chosen.update(matches)
    return sorted(chosen)


def shard_of(ops: Iterable[str], shard: tuple[int, int] | None) -> list[str]:
    """Ops are dealt out in name order, which spreads each family's similar costs evenly."""
    number, total = shard or (1, 1)
    return sorted(set(ops))[number - 1 :: total]


def module_files(paths: Sequence[str]) -> list[Path]:
    files: list[Path] = []
    for path in map(Path, paths):
        if path.is_dir():
            found = sorted(path.rglob("test_*.py"))
            if not found:
                raise UsageError(f"{path}: the folder has no test_*.py file")
            files += found
        elif not path.exists():
            op = " For an op, use --op." if path.name.isidentifier() else ""
            raise UsageError(f"{path}: no such file or folder.{op}")
        elif path.suffix != ".py":
            raise UsageError(f"{path}: not a Python file. For a case file, use `trt_ut replay`.")
        else:
            files.append(path)
    return list(dict.fromkeys(file.resolve() for file in files))


def load_tests(path: Path) -> list[type[TrtLayerAutoScanTest]]:
    """The op classes that a file defines. It is imported as pytest would import it."""
    root, parts = path.parent, [path.stem]
    while (root / "__init__.py").is_file():
        root, parts = root.parent, [root.name, *parts]
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    try:
        module = importlib.import_module(".".join(parts))
    except pytest.skip.Exception as skip:
        print(f"trt_ut: {path} is skipped: {skip}", file=sys.stderr)
        return []
    except (Exception, SystemExit) as error:
        raise UsageError(describe_error(error, path)) from None
    if Path(module.__file__ or "").resolve() != path.resolve():
        raise UsageError(f"{path}: its name clashes with {module.__file__}; rename one of them")
    return [
        value
        for value in vars(module).values()
        if isinstance(value, type)
        and issubclass(value, TrtLayerAutoScanTest)
        and value.op
        and value.__module__ == module.__name__
    ]

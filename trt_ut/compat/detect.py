"""Tells in-tree modules from other files without importing them."""

from __future__ import annotations

import ast
import re
from functools import cache
from pathlib import Path

_HARNESS = "trt_layer_auto_scan_test"
PADDLE_3_BASE, _CONVERTERS = "tensorrt_test_base", "paddle.tensorrt"
_PADDLE_NAMES = {"paddle", "auto_scan_test", "program_config", PADDLE_3_BASE, _CONVERTERS}


def is_in_tree(path: Path) -> bool:
    return _HARNESS in _imports(path, set()) or is_paddle_3_test(path)


def is_paddle_3_test(path: Path) -> bool:
    """Of the converters in Python, whether through the base class or by itself."""
    names = _imports(path, set())
    return PADDLE_3_BASE in names or (_CONVERTERS in names and "trt_ut" not in names)


def uses_paddle_3_base(path: Path) -> bool:
    return PADDLE_3_BASE in _imports(path, set())


def is_other_paddle_test(path: Path) -> bool:
    """Such files lie beside the in-tree modules, and importing one would start CUDA."""
    names = _imports(path, set())
    return bool(_PADDLE_NAMES & names) and "trt_ut" not in names


def _imports(path: Path, seen: set[str]) -> set[str]:
    """The top-level names that a file imports, also through the files beside it."""
    names = set(_own_imports(path))
    for name in sorted(names - seen - _PADDLE_NAMES - {_HARNESS}):
        seen.add(name)
        names |= _imports(path.with_name(f"{name}.py"), seen)
    return names


@cache
def _own_imports(path: Path) -> set[str]:
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return set()
    names: set[str] = set()
    try:
        nodes = list(ast.walk(ast.parse(text)))
    except (SyntaxError, ValueError):
        nodes, names = [], set(re.findall(r"^(?:from|import) (\w+)", text, re.MULTILINE))
    for node in nodes:
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
            if f"{node.module}.".startswith(f"{_CONVERTERS}."):
                names.add(_CONVERTERS)
    # auto_scan_test also serves the tests of passes, which are not for trt_ut.
    if "auto_scan_test" in names and "TrtLayerAutoScanTest" in text:
        names.add(_HARNESS)
    return names

"""Tells in-tree modules from other files without importing them."""

from __future__ import annotations

import ast
import re
from functools import cache
from pathlib import Path

_HARNESS = "trt_layer_auto_scan_test"
_PADDLE_NAMES = {"paddle", "auto_scan_test", "program_config"}


def is_in_tree(path: Path) -> bool:
    return _HARNESS in _imports(path, set())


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
    # auto_scan_test also serves the tests of passes, which are not for trt_ut.
    if "auto_scan_test" in names and "TrtLayerAutoScanTest" in text:
        names.add(_HARNESS)
    return names

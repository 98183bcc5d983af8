"""Prints the ops whose converters a change touches, one a line.

Run it in Paddle's checkout, with the changed files as arguments. It prints `*` if a file that
every converter depends on has changed, and nothing if no converter is affected.
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

from trt_ut.authoring.loading import suite_modules

_TENSORRT = "paddle/fluid/inference/tensorrt/"
_SHARED = ("paddle/fluid/operators/tensorrt/", "tensorrt_subgraph_pass.")
_REGISTERED = re.compile(r"REGISTER_TRT_OP_CONVERTER\(\s*(\w+)")
# Converters that are registered under another name than the ops that reach them.
_OPS_OF = {
    "matrix_multiply": ("matmul", "matmul_v2", "mul"),
    "conv2d": ("conv2d", "depthwise_conv2d"),
    "conv2d_transpose": ("conv2d_transpose", "depthwise_conv2d_transpose"),
    "transpose": ("transpose", "transpose2"),
    "flatten": ("flatten2",),
    "reshape": ("reshape", "reshape2"),
    "lookup_table": ("lookup_table", "lookup_table_v2"),
}


def _ops_in(converter: Path) -> set[str]:
    names = _REGISTERED.findall(converter.read_text(errors="replace"))
    names = [re.sub(r"_(weight|tensor)$", "", name) for name in names]
    return {op for name in names for op in _OPS_OF.get(name, (name,))}


def changed_ops(files: Iterable[str]) -> set[str]:
    ops: set[str] = set()
    for file in files:
        path = Path(file)
        if any(part in file for part in _SHARED):
            return {"*"}
        if _TENSORRT not in file or path.name.startswith("test_") or path.suffix == ".txt":
            continue
        found: set[str] = set()
        if path.parent.name == "convert" and path.is_file():
            found = _ops_in(path)
        elif path.parent.name == "plugin":
            for converter in (path.parents[1] / "convert").glob("*.cc"):
                if f"plugin/{path.stem}.h" in converter.read_text(errors="replace"):
                    found |= _ops_in(converter)
        if not found:  # the teller, the engine, a shared header, or a file that was deleted
            return {"*"}
        ops |= found
    known = set(suite_modules())
    for op in sorted(ops - known):
        print(f"changed_ops: no op module for {op}", file=sys.stderr)
    return ops & known


if __name__ == "__main__":
    for op in sorted(changed_ops(sys.argv[1:])):
        print(op)

"""The ops whose converters a change to Paddle's source touches."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from ..backends.paddle.pir.source import PACKAGE, functions, is_source, ops_using
from ..core.pir import ops_reaching
from ..workers.git import git_text

_TENSORRT = Path("paddle/fluid/inference/tensorrt")
_PASS_LISTS = Path("paddle/fluid/inference/api/paddle_pass_builder.cc")
_OF_TENSORRT = re.compile(r"tensorrt|(^|[/_])trt_", re.IGNORECASE)
_OF_PIR = re.compile(r"^python/paddle/tensorrt/|/pir/.*tensorrt/|tensorrt_engine_instruction")
_HUNK = re.compile(r"^@@ \S+ \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_NOT_BUILT = re.compile(r"^(test|tools|doc)/|/test_[^/]*$|_test\.\w+$|/demo_ci/|\.md$")
_CONVERTERS = re.compile(
    r"^REGISTER_TRT_OP_CONVERTER\(\s*(\w+?)(?:_weight|_tensor)?,", re.MULTILINE
)
# These ops may run as Paddle's own kernel inside a plugin that serves them all.
_GENERIC_OPS = re.compile(r"^PD_REGISTER_DYNAMIC_INFER_META_FN\(\s*(\w+)", re.MULTILINE)
_GENERIC_FILES = re.compile(r"generic_|dynamic_shape_infermeta|plugin_arg_mapping")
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


@dataclass
class Change:
    ops: set[str] = field(default_factory=set)
    #: TensorRT's files that lead to no op with a module, and so may affect any.
    unmapped: list[str] = field(default_factory=list)
    #: The checkout, if Paddle 3's route changed.
    source: str | None = None
    old_route: bool = False


def changed_since(revision: str, with_modules: Collection[str]) -> Change:
    """In the git checkout that holds the current folder, with what is not yet committed."""
    root = git_text("rev-parse", "--show-toplevel").strip()
    fork = git_text("merge-base", "--end-of-options", revision, "HEAD").strip()
    diff = partial(git_text, "-C", root, "diff", "--no-renames", "--no-ext-diff", "--no-color")
    files = filter(None, diff("--name-only", "-z", fork).split("\0"))
    return change_of(Path(root), files, with_modules, partial(diff, "-U0", fork, "--"))


def change_of(
    root: Path,
    files: Iterable[str],
    with_modules: Collection[str],
    diff_of: Callable[[str], str] = lambda _: "",
) -> Change:
    generic = set(_GENERIC_OPS.findall(_text(root / _TENSORRT / "dynamic_shape_infermeta.cc")))
    passes = _text(root / _PASS_LISTS).partition("kTRTSubgraphPasses")[2].partition("})")[0]
    change = Change()
    for file in files:
        path = PurePosixPath(file)
        if _NOT_BUILT.search(file):
            continue
        if is_source(root) and _OF_PIR.search(file):
            found = ops_reaching(_python_converters(root, path, diff_of(file)), with_modules)
            change.ops, change.source = change.ops | found, str(root)
            change.unmapped += [] if found else [file]
        elif (
            _OF_TENSORRT.search(file) or f'"{path.stem}"' in passes or path.name == _PASS_LISTS.name
        ):
            ops = generic if _GENERIC_FILES.match(path.name) else _converted_in(root / file)
            change.ops |= (found := ops & set(with_modules))
            change.unmapped += [] if found else [file]
            change.old_route = True
        elif "phi/kernels/" in file:
            change.ops |= {path.stem.removesuffix("_kernel")} & generic & set(with_modules)
    return change


def _python_converters(root: Path, file: PurePosixPath, diff: str) -> set[str]:
    """By the functions that the diff touches. A change between them counts for the whole file."""
    every = functions(root / PACKAGE)
    own = [each for each in every if PurePosixPath(PACKAGE, each.file) == file]
    hunks = [(int(start), int(count or 1)) for start, count in _HUNK.findall(diff)]
    lines = {line for start, count in hunks for line in range(start, start + (count or 1))}
    if lines and all(any(line in each.lines for each in own) for line in lines):
        own = [each for each in own if lines.intersection(each.lines)]
    lost = re.findall(r'(?m)^-.*"(pd_op\.\w+)"', diff)
    return ops_using({each.name for each in own}, every).union(lost)


def _converted_in(file: Path) -> set[str]:
    """By a converter's file, or by the converters that include a plugin's."""
    texts = [_text(file)] if file.suffix == ".cc" else []
    if file.parent.name == "plugin":
        converters = map(_text, (file.parents[1] / "convert").glob("*.cc"))
        # A header that other plugins include, such as their base class's, reaches further.
        shared = any(
            f"plugin/{file.stem}.h" in _text(other)
            for other in file.parent.glob("*")
            if other.stem != file.stem and not other.name.startswith("test_")
        )
        texts = [text for text in converters if f"plugin/{file.stem}.h" in text and not shared]
    names = [name for text in texts for name in _CONVERTERS.findall(text)]
    return {op for name in names for op in _OPS_OF.get(name, (name,))}


def _text(file: Path) -> str:
    """Empty for a file that the change deleted."""
    return file.read_text(errors="replace") if file.is_file() else ""

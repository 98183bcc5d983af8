"""The ops whose converters a change to Paddle's source touches."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath

from ..backends.paddle.pir.source import PACKAGE, is_source
from ..core.pir import ops_converted_by, ops_reaching
from ..workers.git import git_text, source_at
from .converters import changed_converters, gaps

_TENSORRT = Path("paddle/fluid/inference/tensorrt")
_PASS_LISTS = Path("paddle/fluid/inference/api/paddle_pass_builder.cc")
_OF_TENSORRT = re.compile(r"tensorrt|(^|[/_])trt_", re.IGNORECASE)
_OF_PIR = re.compile(
    r"^python/paddle/tensorrt/|/pir/.*(tensorrt/|sub_graph_detector)|tensorrt_engine_instruction"
)
_NOT_BUILT = re.compile(r"^(test|tools|doc)/|/test_[^/]*$|_test\.\w+$|/demo_ci/|\.md$")
_CONVERTERS = re.compile(
    r"^REGISTER_TRT_OP_CONVERTER\(\s*(\w+?)(?:_weight|_tensor)?,", re.MULTILINE
)
# These ops may run as Paddle's own kernel inside a plugin that serves them all.
_GENERIC_OPS = re.compile(r"^PD_REGISTER_DYNAMIC_INFER_META_FN\(\s*(\w+)", re.MULTILINE)
_GENERIC_FILES = re.compile(r"generic_|dynamic_shape_infermeta|plugin_arg_mapping")


@dataclass
class Change:
    ops: set[str] = field(default_factory=set)
    #: PIR ops, and names of converters in C++, whether or not a module reaches them.
    converters: set[str] = field(default_factory=set)
    #: TensorRT's files that lead to no op with a module, and so may affect any.
    unmapped: list[str] = field(default_factory=list)
    #: The checkout, if Paddle 3's route changed.
    source: str | None = None
    old_route: bool = False


def changed_since(revision: str, with_modules: Collection[str]) -> Change:
    """In the git checkout that holds the current folder, with what is not yet committed."""
    root = git_text("rev-parse", "--show-toplevel").strip()
    fork = git_text("merge-base", "--end-of-options", revision, "HEAD").strip()
    inside = partial(git_text, "-C", root)
    changed = inside("diff", "--no-renames", "--name-only", "-z", fork)
    added = inside(
        "ls-files", "-z", "--others", "--exclude-standard", f"{PACKAGE}/*.py", f"{_TENSORRT}/*.cc"
    )
    files = filter(None, (changed + added).split("\0"))
    base = Path(source_at(root, fork)) if is_source(Path(root)) else None
    return change_of(Path(root), files, with_modules, base)


def change_of(
    root: Path, files: Iterable[str], with_modules: Collection[str], base: Path | None = None
) -> Change:
    """`base` holds Paddle 3's converters as they were, if the checkout has any."""
    generic = set(_GENERIC_OPS.findall(_text(root / _TENSORRT / "dynamic_shape_infermeta.cc")))
    passes = _text(root / _PASS_LISTS).partition("kTRTSubgraphPasses")[2].partition("})")[0]
    driver = "".join(map(_text, (root / PACKAGE).glob("*.py")))
    pir_passes, change = set(re.findall(r"\w+_pass\b", driver)), Change()
    for file in files:
        path = PurePosixPath(file)
        if _NOT_BUILT.search(file):
            continue
        if base and (_OF_PIR.search(file) or ("/pir/" in file and path.stem in pir_passes)):
            converters = changed_converters(root, base, file.removeprefix(f"{PACKAGE}/"))
            change.ops |= ops_reaching(converters, with_modules)
            change.converters |= converters
            change.unmapped += [] if converters else [file]
            change.source = str(root)
        elif (
            _OF_TENSORRT.search(file) or f'"{path.stem}"' in passes or path.name == _PASS_LISTS.name
        ):
            is_generic = _GENERIC_FILES.match(path.name)
            converters = set() if is_generic else _converters_in(root / file)
            ops = generic if is_generic else {op for c in converters for op in ops_converted_by(c)}
            change.converters |= converters
            change.ops |= (found := ops & set(with_modules))
            needs_module = any(gap.fails for gap in gaps(converters, None, with_modules))
            change.unmapped += [] if found or needs_module else [file]
            change.old_route = True
        elif "phi/kernels/" in file:
            change.ops |= {path.stem.removesuffix("_kernel")} & generic & set(with_modules)
    return change


def _converters_in(file: Path) -> set[str]:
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
    return {name for text in texts for name in _CONVERTERS.findall(text)}


def _text(file: Path) -> str:
    """Empty for a file that the change deleted."""
    return file.read_text(errors="replace") if file.is_file() else ""

"""What the text of Paddle's source says of its Python converters. Nothing is imported or run."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

from ....core.errors import UsageError

PACKAGE = Path("python/paddle/tensorrt")


@dataclass(frozen=True)
class Function:
    name: str
    file: str  # within the package
    first_line: int  # that of `def`
    lines: range
    body: range  # without the signature and decorators, which run on import
    ops: tuple[str, ...]  # the PIR ops that it is registered for; none for a helper
    mentions: frozenset[str]

    @property
    def key(self) -> str:
        return f"{self.file}:{self.name}"


def is_source(folder: Path) -> bool:
    return (folder / PACKAGE / "impls").is_dir()


def checked_source(given: str) -> str:
    folder = Path(given).expanduser().absolute()
    if not is_source(folder):
        raise UsageError(
            f"--paddle-source {given}: it has no {PACKAGE}/impls. Give the root of Paddle 3."
        )
    functions(folder / PACKAGE)
    return str(folder)


def digest(package: Path) -> str:
    """Stands for the version, which an edit does not change."""
    texts = (file.read_bytes() for file in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(texts)).hexdigest()[:12]


def functions(package: Path) -> list[Function]:
    """The converters, and the helpers beside them."""
    files = [*package.glob("converter_utils.py"), *sorted(package.glob("impls/*.py"))]
    return [each for file in files for each in _functions_in(file, package)]


def _functions_in(file: Path, package: Path) -> list[Function]:
    try:
        tree = ast.parse(file.read_bytes(), str(file))
    except SyntaxError as error:
        raise UsageError(f"{file}:{error.lineno}: {error.msg}") from None
    return [
        Function(
            node.name,
            file.relative_to(package).as_posix(),
            node.lineno,
            range(
                min([node.lineno, *(each.lineno for each in node.decorator_list)]),
                (node.end_lineno or node.lineno) + 1,
            ),
            range(node.body[0].lineno, (node.end_lineno or node.lineno) + 1),
            tuple(
                str(call.args[0].value)
                for call in node.decorator_list
                if isinstance(call, ast.Call) and getattr(call.func, "attr", "") == "register"
                if call.args and isinstance(call.args[0], ast.Constant)
            ),
            frozenset(each.id for each in ast.walk(node) if isinstance(each, ast.Name)),
        )
        for node in tree.body
        if isinstance(node, ast.FunctionDef)
    ]


def changed_lines(file: Path, base: Path) -> set[int]:
    """The first lines of the statements that differ, whatever their layout and comments.

    For one that is gone, that of the statement which follows it or, at a block's end, precedes it.
    """
    if base.is_file() and base.read_bytes() == file.read_bytes():
        return set()
    new, old = _statements(file), _statements(base)
    before, after = ([statement[1:] for statement in each] for each in (old, new))
    found = set()
    for tag, gone, _, start, stop in SequenceMatcher(None, before, after, False).get_opcodes():
        if tag == "delete" and new:
            follows = start < len(new) and new[start][1] >= old[gone][1]
            found.add(new[start - (not follows)][0])
        found.update(line for line, _, _ in new[start:stop] if tag != "equal")
    return found


def _statements(file: Path) -> list[tuple[int, int, str]]:
    """Each with its line, its depth, and its text without the statements in it."""

    def walk(node: ast.AST, depth: int) -> Iterator[tuple[int, int, str]]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                yield child.lineno, depth, ast.unparse(child).partition("\n")[0]
            yield from walk(child, depth + 1)

    return list(walk(ast.parse(file.read_bytes()), 0)) if file.is_file() else []


def ops_using(changed: set[str], every: list[Function]) -> set[str]:
    """The PIR ops whose converters are among these functions, or call them however indirectly."""
    while more := {each.name for each in every if each.mentions & changed} - changed:
        changed = changed | more
    return {op for each in every if each.name in changed for op in each.ops}

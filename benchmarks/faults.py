"""Small faults for Paddle 3's converters, as the benchmarks plant them."""

import ast
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trt_ut.backends.paddle.pir.marker import MARKER
from trt_ut.backends.paddle.pir.source import PACKAGE, Function

OPPOSITES = {ast.Lt: ast.GtE, ast.Gt: ast.LtE, ast.Eq: ast.NotEq, ast.Add: ast.Sub}
OPPOSITES |= {after: before for before, after in OPPOSITES.items()}


@dataclass(frozen=True)
class Fault:
    kind: str
    function: Function
    node: ast.expr
    text: str

    def __str__(self) -> str:
        place = f"{self.function.file}:{self.node.lineno}"
        return f"{place}, {self.kind}: `{ast.unparse(self.node)}` as `{self.text}`"

    def plant(self, source: Path) -> None:
        file, node = source / PACKAGE / self.function.file, self.node
        lines = file.read_bytes().splitlines(keepends=True)
        before = lines[node.lineno - 1][: node.col_offset]
        after = lines[node.end_lineno - 1][node.end_col_offset :]
        lines[node.lineno - 1 : node.end_lineno] = [before + f"({self.text})".encode() + after]
        file.write_bytes(b"".join(lines))


def changes(node: ast.AST) -> Iterator[tuple[str, ast.expr, str]]:
    """Not within messages and checks, which compute nothing."""
    match node:
        case ast.Assert() | ast.Raise() | ast.JoinedStr():
            return
        case ast.Compare(left, [op], right) if type(op) in OPPOSITES:
            yield "comparison", node, ast.unparse(ast.Compare(left, [OPPOSITES[type(op)]()], right))
        case ast.BinOp(left, op, right) if type(op) in OPPOSITES:
            yield "sign", node, ast.unparse(ast.BinOp(left, OPPOSITES[type(op)](), right))
        case ast.UnaryOp(ast.USub(), operand):
            yield "sign", node, ast.unparse(operand)
        case ast.Constant(value) if type(value) is int:
            yield "off by one", node, str(value + 1)
        case ast.If(test, body) if not isinstance(body[0], ast.Raise):
            yield "dropped branch", test, "False"
    for child in ast.iter_child_nodes(node):
        yield from changes(child)


def faults_in(source: Path, chosen: list[Function]) -> dict[str, list[Fault]]:
    """By kind."""
    files = {function.file for function in chosen}
    found = {file: [*changes(ast.parse((source / PACKAGE / file).read_bytes()))] for file in files}
    by_kind: dict[str, list[Fault]] = {}
    for function in chosen:
        for kind, node, text in found[function.file]:
            if node.lineno in function.body:
                by_kind.setdefault(kind, []).append(Fault(kind, function, node, text))
    return by_kind


def draw_faults(
    source: Path, chosen: list[Function], count: int, rng: random.Random
) -> list[Fault]:
    """As many of each kind."""
    by_kind = faults_in(source, chosen)
    each = -(-count // len(by_kind))
    drawn = [rng.sample(faults, min(each, len(faults))) for _, faults in sorted(by_kind.items())]
    return [fault for row in zip(*drawn, strict=False) for fault in row][:count]


def copy_converters(source: Path, copy: Path) -> None:
    """With the source of the marker pass."""
    shutil.copytree(source / PACKAGE, copy / PACKAGE)
    (copy / MARKER).parent.mkdir(parents=True)
    shutil.copy(source / MARKER, copy / MARKER)

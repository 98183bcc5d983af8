"""How many small faults in a copy of Paddle 3's converters `--against` the original calls new.

A first scan with no fault must be green. It warms the timing cache, and tells which ops are judged
on this machine. The faults are drawn from the converters and helpers of those ops, whether or not a
case reaches the line. Each miss is printed, so that one which cannot change a result can be told.
"""

import argparse
import ast
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from trt_ut.authoring.loading import suite_modules
from trt_ut.backends.paddle.pir.source import MARKER, PACKAGE, Function, functions, ops_using
from trt_ut.core.pir import ops_reaching

OPS_A_FAULT = 4  # of the many that a helper may serve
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


def draw_faults(source: Path, chosen: list[Function], count: int, seed: int) -> list[Fault]:
    """As many of each kind."""
    by_kind: dict[str, list[Fault]] = {}
    for function in chosen:
        tree = ast.parse((source / PACKAGE / function.file).read_bytes())
        for kind, node, text in changes(tree):
            if node.lineno in function.body:
                by_kind.setdefault(kind, []).append(Fault(kind, function, node, text))
    rng, each = random.Random(seed), -(-count // len(by_kind))
    drawn = [rng.sample(faults, min(each, len(faults))) for _, faults in sorted(by_kind.items())]
    return [fault for row in zip(*drawn, strict=False) for fault in row][:count]


def gate(source: Path, fault: Fault | None, ops: list[str], options: list[str]) -> dict:
    with tempfile.TemporaryDirectory() as name:
        copy = Path(name, "source")
        shutil.copytree(source / PACKAGE, copy / PACKAGE)
        (copy / MARKER).parent.mkdir(parents=True)
        shutil.copy(source / MARKER, copy / MARKER)
        if fault:
            fault.plant(copy)
        command = [sys.executable, "-m", "trt_ut", f"--paddle-source={copy}", f"--against={source}"]
        command += ["--no-history", "--report=report", *(f"--op={op}" for op in ops), *options]
        done = subprocess.run(command, cwd=name, capture_output=True, text=True)
        if done.returncode == 2 or not (results := Path(name, "report/results.json")).exists():
            sys.exit(done.stderr)
        return json.loads(results.read_text())


def new_findings(results: dict) -> list[str]:
    return [f"{f['op']} {f['outcome']}" for f in results["findings"] if f["status"] == "new"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the scans.")
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("--faults", type=int, default=40)
    parser.add_argument("--fault-seed", type=int, default=0)
    parser.add_argument("--at-once", type=int, default=8)
    parser.add_argument("--op", action="append", help="only the converters of these")
    given, options = parser.parse_known_args()
    source = given.source.absolute()
    every, modules = functions(source / PACKAGE), given.op or suite_modules()
    ops = {each: ops_reaching(ops_using({each.name}, every), modules) for each in every}
    clean = gate(source, None, sorted(set().union(*ops.values())), options)
    judged = {op["op"] for op in clean["ops"] if op["outcomes"].get("pass")}
    print(f"no fault: {len(judged)} ops judged in {clean['seconds']:.0f} s", end="; ")
    print(f"new: {new_findings(clean) or 'none'}", flush=True)

    def is_caught(fault: Fault) -> bool:
        reached = sorted(ops[fault.function] & judged)
        some = random.Random(given.fault_seed).sample(reached, min(OPS_A_FAULT, len(reached)))
        new = new_findings(gate(source, fault, some, [*options, "-j1", "--shrink-budget=0"]))
        print(f"{fault}: {new[0] if new else 'MISSED'}", flush=True)
        return bool(new)

    chosen = [each for each in every if ops[each] & judged]
    faults = draw_faults(source, chosen, given.faults, given.fault_seed)
    with ThreadPoolExecutor(given.at_once) as threads:
        print(f"{sum(threads.map(is_caught, faults))} of {len(faults)} faults are new")


if __name__ == "__main__":
    main()

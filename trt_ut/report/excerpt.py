"""The source of some functions and of all that they use, as code that runs without trt_ut.

So that it stays short, it has no type annotations, and nothing that the case cannot reach: an `if`
that the case decides is resolved, and a method of ours that nothing calls is left out.
"""

from __future__ import annotations

import ast
import builtins
import contextlib
import dis
import importlib
import inspect
import re
import sys
from collections.abc import Iterator, Sequence, Set
from functools import cache
from types import CodeType, ModuleType
from typing import Any

from ..backends.packages import Package
from ..core.case import Case
from ..core.errors import UsageError


def excerpt(functions: Sequence[Any], case: Case) -> Excerpt:
    """Whatever belongs to trt_ut or to a function's own package is copied. The rest is imported."""
    called: Set[str] = set()
    while (found := Excerpt(functions, case, called)).attributes != called:
        called = found.attributes
    return found


class Excerpt:
    def __init__(self, functions: Sequence[Any], case: Case, called: Set[str]) -> None:
        self._case, self._called = case, called
        self._copied = {"trt_ut", *(_package(function.__module__) for function in functions)}
        self._statements: dict[ast.stmt, str] = {}  # each after those that it uses
        self.globals: dict[str, Any] = {}
        self.standard_imports: set[str] = set()
        self._other_imports: set[str] = set()
        self.attributes = {"run"}  # that the code reads, or its caller
        self.of_case: set[str] = set()  # those that it reads of something that is named `case`
        for function in functions:
            self._add(sys.modules[function.__module__], function.__name__)

    @property
    def package_imports(self) -> list[str]:
        """Paddle's come last, so that the others load their libraries as they do in a worker."""
        return sorted(self._other_imports, key=lambda line: ("paddle" in line, line.split()[1:]))

    @property
    def source(self) -> str:
        texts = [
            f"\n\n{text}\n\n" if isinstance(node, ast.FunctionDef | ast.ClassDef) else text
            for node, text in self._statements.items()
        ]
        return re.sub(r"\n{4,}", "\n\n\n", "\n".join(texts)).strip()

    def _add(self, module: ModuleType, name: str) -> None:
        """Add what the name stands for in the module."""
        if name not in vars(module):
            raise UsageError(f"a script cannot copy {name}: it is no global of {module.__name__}")
        value = vars(module)[name]
        if name in self.globals:
            if not _same(self.globals[name], value):
                raise UsageError(f"{module.__name__}.{name}: a script has another {name} already")
            return
        self.globals[name] = value
        if isinstance(value, Package):
            return self._import(value.module, name)
        if isinstance(value, ModuleType) and _package(value.__name__) not in self._copied:
            return self._import(value.__name__, name)
        defined = inspect.isclass(value) or inspect.isfunction(inspect.unwrap(value))
        if defined and not _is_internal(value.__module__):
            if _package(value.__module__) not in self._copied:
                return self._import(f"{value.__module__}.{value.__name__}", name)
            module = sys.modules[value.__module__]
        while isinstance(node := _statement(module, name), ast.ImportFrom):
            source = "." * node.level + (node.module or "")
            module = importlib.import_module(source, module.__package__)
            if _package(module.__name__) not in self._copied:
                return self._import(f"{module.__name__}.{name}", name)
        return self._copy(module, node)

    def _import(self, path: str, name: str) -> None:
        parent, _, last = path.rpartition(".")
        line = f"from {parent} " * bool(parent) + f"import {last}" + f" as {name}" * (name != last)
        standard = _package(path) in sys.stdlib_module_names
        (self.standard_imports if standard else self._other_imports).add(line)

    def _copy(self, module: ModuleType, node: ast.stmt) -> None:
        lines = dict(_lines(module, node))
        left_out = list(self._uncalled(module, node))
        for branch, holds in self._decided(module, node):
            if not holds:
                left_out.append(branch)
            elif _is_ours(module):  # to dedent another's code might change a string in it
                _unwrap(lines, module, branch)
                if isinstance(node, ast.FunctionDef) and isinstance(branch.body[-1], ast.Return):
                    left_out += node.body[node.body.index(branch) + 1 :]
                    break
        dropped = {number for each in left_out for number in _line_numbers(module, each)}
        kept = (line for number, line in lines.items() if number not in dropped)
        text = re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).rstrip()
        names, attributes, of_case = _reads(text)
        self.attributes |= attributes
        self.of_case |= of_case
        for name in names:
            if name in vars(module) and not name.startswith("__"):
                self._add(module, name)
        self._statements[node] = text

    def _uncalled(self, module: ModuleType, node: ast.stmt) -> Iterator[ast.stmt]:
        if isinstance(node, ast.ClassDef) and _is_ours(module):
            methods = (each for each in node.body if isinstance(each, ast.FunctionDef))
            yield from (m for m in methods if m.name not in self._called and m.name[:2] != "__")

    def _decided(self, module: ModuleType, node: ast.stmt) -> Iterator[tuple[ast.If, bool]]:
        for branch, condition, known in _branches(module, node):
            with contextlib.suppress(Exception):  # as where it depends on more than the case
                yield branch, bool(eval(condition, {**known, "case": self._case}))


def _is_ours(module: ModuleType) -> bool:
    return _package(module.__name__) == "trt_ut"


def _is_internal(module: str) -> bool:
    """Python's own, whose names are imported from the public module that offers them."""
    return module.startswith("_") and module in sys.stdlib_module_names


def _package(module: str) -> str:
    return module.partition(".")[0]


def _same(one: Any, other: Any) -> bool:
    if isinstance(one, Package) and isinstance(other, Package):
        return one.module == other.module
    return one is other


@cache
def _parsed(module: ModuleType) -> tuple[ast.Module, list[str]]:
    source = inspect.getsource(module)
    return ast.parse(source), source.split("\n")


@cache
def _statement(module: ModuleType, name: str) -> ast.stmt:
    """The one that defines the name, or that imports it."""
    for node in reversed(_parsed(module)[0].body):
        if isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            if any(name in _names(target) for target in targets):
                return node
        elif isinstance(node, ast.ImportFrom):
            if any(each.name == name and not each.asname for each in node.names):
                return node
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name == name:
            return node
    raise UsageError(
        f"a script cannot copy {module.__name__}.{name}. Define it at the top level of its "
        "module, and import it with `from`, under its own name."
    )


def _names(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _line_numbers(module: ModuleType, node: ast.stmt) -> range:
    """From 0. They take in the statement's decorators, and the comment above it."""
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ()))) - 1
    while first and _parsed(module)[1][first - 1].lstrip().startswith("#"):
        first -= 1
    return range(first, node.end_lineno or 0)


@cache
def _lines(module: ModuleType, node: ast.stmt) -> dict[int, str]:
    """By number, without annotations. A field must have one, so it gets `object`."""
    lines = {number: _parsed(module)[1][number] for number in _line_numbers(module, node)}
    fields = node.body if isinstance(node, ast.ClassDef) else []
    if isinstance(node, ast.ClassDef) and _is_ours(module) and ast.get_docstring(node):
        summary, *rest = _line_numbers(module, node.body[0])  # the rest is about the harness
        lines = {number: line for number, line in lines.items() if number not in rest}
        lines[summary] += '"""' * bool(rest)
    for each in ast.walk(node):
        if isinstance(each, ast.AnnAssign) and not _names(each.annotation) <= {*vars(builtins)}:
            line, hint = lines[each.lineno - 1], each.annotation
            kept = ": object" * (each in fields or not each.value)
            start, end = each.target.end_col_offset, hint.end_col_offset
            lines[each.lineno - 1] = line[:start] + kept + line[end:]
        elif isinstance(each, ast.FunctionDef) and each.returns:
            for argument in ast.walk(each.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            for number in range(each.lineno, each.returns.end_lineno or 0):
                del lines[number]
            signature = f"def {each.name}({ast.unparse(each.args)}):"
            lines[each.lineno - 1] = " " * each.col_offset + signature
    return lines


def _unwrap(lines: dict[int, str], module: ModuleType, branch: ast.If) -> None:
    """Put an `if`'s body in its place."""
    start = _line_numbers(module, branch.body[0]).start
    for number in range(branch.lineno - 1, start):
        del lines[number]
    for number in range(start, branch.end_lineno or 0):
        lines[number] = lines[number].removeprefix("    ")


@cache
def _branches(module: ModuleType, function: ast.stmt) -> list[tuple[ast.If, CodeType, Any]]:
    """Those of the function's own `if`s that ask about `case`, with the names that they may use."""
    if not isinstance(function, ast.FunctionDef):
        return []
    nodes = list(ast.walk(function))
    local = {each.arg for each in nodes if isinstance(each, ast.arg)}
    local |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    pure = {name: value for name, value in vars(module).items() if _is_pure(value)}
    known = {name: value for name, value in (vars(builtins) | pure).items() if name not in local}
    known["__builtins__"] = {}
    return [
        (each, compile(ast.Expression(each.test), "<condition>", "eval"), known)
        for each in function.body[:-1]
        if isinstance(each, ast.If)
        and not each.orelse
        and "case" in _names(each.test)
        and not any(isinstance(part, ast.NamedExpr) for part in ast.walk(each.test))
    ]


def _is_pure(value: Any) -> bool:
    """Whether it is safe to use here, in a process that must load no backend's packages."""
    if inspect.isfunction(value):
        return value.__module__.startswith("trt_ut.core.")
    return isinstance(value, str | int | float | tuple | frozenset)


@cache
def _reads(text: str) -> tuple[list[str], set[str], set[str]]:
    """The globals that the code reads, in order, its attributes, and those of a case."""
    tree = ast.parse(text)
    read = [each for each in ast.walk(tree) if isinstance(each, ast.Attribute)]
    of_case = {each.attr for each in read if re.search(r"\b_?case$", ast.unparse(each.value))}
    code = compile(tree, "<excerpt>", "exec", dont_inherit=True)
    return list(_globals(code)), {each.attr for each in read}, of_case


def _globals(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
        elif isinstance(instruction.argval, CodeType):
            yield from _globals(instruction.argval)

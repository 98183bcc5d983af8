"""`list`: the op modules, and the converters that have none."""

from __future__ import annotations

import importlib
import json
from argparse import Namespace
from pathlib import Path

from ..authoring.loading import suite_classes, suite_modules
from ..backends.paddle.pir.source import PACKAGE, checked_source, functions
from ..bugs.entry import EVERY_OP
from ..bugs.store import built_in_entries
from ..core.errors import EXIT_OK
from ..core.options import Options
from ..core.pir import ops_reaching
from ..report.terminal import Terminal

_NO_MODULE = "none: no op module translates to these ops"


def run(options: Options, given: Namespace) -> int:
    if options.paddle_source:
        return _list_converters(Path(checked_source(options.paddle_source)), given.json)
    tests = suite_classes()
    bugs = {t: [e for e in built_in_entries(t.op) if e.op != EVERY_OP] for _, t in tests}
    listed = [
        {
            "op": test.op,
            "pattern": test.pattern,
            "family": path.parent.name,
            "path": str(path),
            "precisions": ["fp32", "fp16", *["int8"] * (test.quantized is not None)],
            "known_bugs": [
                {"backends": bug.backends, "outcome": bug.signature.outcome, "cause": bug.cause}
                for bug in bugs[test]
            ],
        }
        for path, test in tests
    ]
    if given.json:
        print(json.dumps(listed, indent=1))
        return EXIT_OK
    terminal = Terminal()
    rows = [[t.op, path.parent.name, str(len(bugs[t]) or "")] for path, t in tests]
    terminal.table(["op", "family", "known bugs"], rows, left=2)
    patterns = sum(test.pattern for _, test in tests)
    terminal.say(f"\n{len(tests) - patterns} op modules and {patterns} patterns.")
    package = tests[0][1].__module__.rsplit(".", 2)[0]
    rest = importlib.import_module(f"{package}.uncovered")
    terminal.say("")
    terminal.table(["converter", "pattern"], list(map(list, rest.REACHED_BY_PATTERNS.items())), 2)
    for title, reasons in (
        ("Converters without either:", rest.UNCOVERED),
        ("Passes without a pattern:", rest.WITHOUT_PATTERN),
    ):
        terminal.say(f"\n{title}")
        for reason, names in reasons.items():
            terminal.say(f"\n{', '.join(names)}", "bold")
            terminal.say(f"  {reason}")
    return EXIT_OK


def _list_converters(source: Path, as_json: bool) -> int:
    modules = suite_modules()
    listed = [
        {"converter": each.key, "ops": each.ops, "modules": sorted(ops_reaching(each.ops, modules))}
        for each in functions(source / PACKAGE)
        if each.ops
    ]
    if as_json:
        print(json.dumps(listed, indent=1))
        return EXIT_OK
    rows = [
        [str(row["converter"]), ", ".join(row["ops"]), ", ".join(row["modules"]) or _NO_MODULE]
        for row in listed
    ]
    Terminal().table(["converter", "registered for", "reached by"], rows, left=3)
    return EXIT_OK

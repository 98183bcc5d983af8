"""`list`: the op modules, and the converters that have none."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path

from ..authoring.loading import uncovered
from ..backends.paddle.pir.source import PACKAGE, checked_source, functions
from ..bugs.store import ops_of
from ..core.errors import EXIT_OK
from ..core.options import Options
from ..core.pir import ops_reaching
from ..report.terminal import Terminal
from ..targets.choose import with_built_in
from ..targets.converters import remedy, stated_reason, unreached
from ..targets.op_module import OpTarget


def run(options: Options, given: Namespace) -> int:
    tests = with_built_in(given.paths)
    if options.paddle_source:
        source = Path(checked_source(options.paddle_source))
        return _list_converters(source, {test.op for _, test in tests}, given.json)
    bugs = {t: [e for e in OpTarget(t, options).known_bugs if t.op in ops_of(e)] for _, t in tests}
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
    rest = uncovered()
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


def _list_converters(source: Path, modules: Collection[str], as_json: bool) -> int:
    converters = [each for each in functions(source / PACKAGE) if each.ops]
    listed = [
        {
            "converter": each.key,
            "ops": each.ops,
            "modules": sorted(ops_reaching(each.ops, modules)),
            "without_module": {op: stated_reason(op) or None for op in unreached(each, modules)},
        }
        for each in converters
    ]
    if as_json:
        print(json.dumps(listed, indent=1))
        return EXIT_OK
    terminal = Terminal()
    rows = [
        [str(row["converter"]), ", ".join(row["ops"]), ", ".join(row["modules"]) or "none"]
        for row in listed
    ]
    terminal.table(["converter", "registered for", "reached by"], rows, left=3)
    lacking = [op for each in converters for op in unreached(each, modules)]
    total = sum(len(each.ops) for each in converters)
    terminal.say(f"\nAn op module reaches the converter of {total - len(lacking)} of {total} ops.")
    for op in lacking:
        terminal.say(f"{op}: {stated_reason(op) or remedy(op)}")
    return EXIT_OK

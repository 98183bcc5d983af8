"""`list`: the op modules, and the converters that have none."""

from __future__ import annotations

import importlib
import json
from argparse import Namespace

from ..authoring.known import module_entries
from ..authoring.loading import suite_classes
from ..core.errors import EXIT_OK
from ..core.options import Options
from ..report.terminal import Terminal


def run(options: Options, given: Namespace) -> int:
    tests = suite_classes()
    bugs = {test: module_entries(test.op, test.known_bugs, path) for path, test in tests}
    listed = [
        {
            "op": test.op,
            "family": path.parent.name,
            "path": str(path),
            "precisions": ["fp32", "fp16", *["int8"] * (test.quantized is not None)],
            "known_bugs": [
                {"backends": bug.backends, "outcome": bug.fault.outcome, "cause": bug.cause}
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
    terminal.say(f"\n{len(tests)} op modules. Converters without one:")
    package = tests[0][1].__module__.rsplit(".", 2)[0]
    for reason, ops in importlib.import_module(f"{package}.uncovered").UNCOVERED.items():
        terminal.say(f"\n{', '.join(ops)}", "bold")
        terminal.say(f"  {reason}")
    return EXIT_OK

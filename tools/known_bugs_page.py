"""Writes docs/known-bugs.md from the op modules' entries. With --check, compares instead."""

import sys
from collections import defaultdict
from pathlib import Path

from trt_ut.authoring.loading import built_in_entries, suite_classes, suite_folder
from trt_ut.backends.paddle.passes import PASSES
from trt_ut.core.entry import read_bug

PAGE = Path(__file__).parents[1] / "docs" / "known-bugs.md"
INTRODUCTION = """# Known bugs

Generated from the op modules' entries by `python tools/known_bugs_page.py`. Entries with one cause
count as one bug. Each op links to a case file that fails, for `python -m trt_ut replay`. The causes
are model-written, from the failure and the converter's source; no maintainer has confirmed them.
"""


def page() -> str:
    tables: dict[str, dict[str, list[tuple[str, str, str]]]] = {
        "Paddle-TRT": defaultdict(list),
        "Paddle's rewriting passes": defaultdict(list),
        "The ONNX route": defaultdict(list),
    }
    names = [test.op for _, test in suite_classes()]
    others = (read_bug(path) for path in sorted(suite_folder().glob("graphs/known/*.json")))
    for name in dict.fromkeys([*names, *(bug.op for bug in others if bug)]):
        for bug in built_in_entries(name):
            title = "Paddle-TRT" if "paddle-trt" in bug.backends else "The ONNX route"
            title = "Paddle's rewriting passes" if name in PASSES else title
            link = f"../test_cases/{bug.path.parents[1].name}/known/{bug.path.name}"
            tables[title][bug.cause].append((name, bug.fault.outcome, link))
    lines = [INTRODUCTION]
    for title, bugs in tables.items():
        ops = {op for entries in bugs.values() for name, _, _ in entries for op in name.split("+")}
        lines += [
            f"## {title}\n",
            f"{len(bugs)} bugs in {len(ops)} {title.endswith('passes') * 'passes' or 'ops'}.\n",
        ]
        lines += ["| ops | outcome | cause |", "| --- | --- | --- |"]
        for cause, entries in bugs.items():
            links = {op: f"[{op}]({link})" for op, _, link in reversed(entries)}
            outcomes = ", ".join(sorted({outcome for _, outcome, _ in entries}))
            text = cause.replace("|", "\\|")
            lines.append(f"| {', '.join(sorted(links.values()))} | {outcomes} | {text} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit(f"{PAGE.name} is out of date: run python tools/known_bugs_page.py")

"""Writes docs/known-bugs.md from the built-in stores. With --check, compares instead."""

import itertools
import sys
from collections.abc import Sequence
from pathlib import Path

from trt_ut.bugs.entry import EVERY_OP, Entry, Source
from trt_ut.bugs.store import built_in_folder, ops_of, read_store

PAGE = Path(__file__).parents[1] / "docs" / "known-bugs.md"
TITLES = {
    "paddle-2.6": "Paddle-TRT and Paddle's rewriting passes",
    "paddle2onnx-1.3": "The ONNX route",
    "paddle2onnx-2.1": "The ONNX route with Paddle2ONNX 2.1",
    "paddle-75ded06d": "Paddle 3's converters, at commit 75ded06d1c",
    "paddle-bfd31748": "Paddle 3's converters, at commit bfd31748",
}
ASIDES = {
    "": "",
    "driver": "In the driver",
    "translator": "In the translator to PIR",
    "marker": "In cases that the marker pass keeps out",
}
INTRODUCTION = """# Known bugs

`python tools/known_bugs_page.py` makes this page from the built-in stores. Each bug links to its
folder, which `python -m trt_ut replay` runs. The causes and triggers are model-written, from the
failure and the converter's source; no maintainer has confirmed them.
"""


def page() -> str:
    lines = [INTRODUCTION]
    for store, title in TITLES.items():
        entries = read_store(built_in_folder() / store, Source.LISTED)
        bugs = len({entry.bug for entry in entries})
        lines += [f"## {title}\n", f"There are {bugs} bugs, with {len(entries)} entries.\n"]
        for aside, heading in ASIDES.items():
            if own := [entry for entry in entries if entry.aside == aside]:
                lines += [f"### {heading}\n"] * bool(aside) + table(store, own)
    return "\n".join(lines)


def places(entry: Entry) -> Sequence[str]:
    if (ops := ops_of(entry)) != [EVERY_OP]:
        return ops
    return ["graphs" if entry.pinned_case().graph else "every op"]


def table(store: str, entries: list[Entry]) -> list[str]:
    lines = ["| bug | in | outcome | cause |", "| --- | --- | --- | --- |"]
    for name, group in itertools.groupby(entries, lambda entry: entry.bug):
        own = list(group)
        ops = ", ".join(sorted({place for entry in own for place in places(entry)}))
        outcomes = ", ".join(sorted({entry.signature.outcome for entry in own}))
        link, cause = f"[{name}](../known_bugs/{store}/{name})", own[0].cause
        lines.append("| " + " | ".join([link, ops, outcomes, cause.replace("|", "\\|")]) + " |")
    return [*lines, ""]


if __name__ == "__main__":
    if "--check" not in sys.argv:
        PAGE.write_text(page())
    elif PAGE.read_text() != page():
        sys.exit(f"{PAGE.name} is out of date: run python tools/known_bugs_page.py")

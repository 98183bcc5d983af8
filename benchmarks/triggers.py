"""How often the default sample holds a case of each known Paddle-TRT bug. Needs no GPU.

It counts a drawn case that the bug's trigger covers; pinned cases do not count. For a
mismatch it must also have no 64-bit input, whose values some cards cannot judge.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from trt_ut import Case
from trt_ut.authoring.loading import suite_classes
from trt_ut.bugs.entry import Entry
from trt_ut.bugs.store import built_in_entries
from trt_ut.core.files import load_case
from trt_ut.core.options import Options
from trt_ut.engine.sample import first_cases
from trt_ut.targets.choose import chosen_targets

STORED = Path(__file__).parents[1] / "tests" / "data" / "cases" / "paddle-trt"


def triggers(bug: Entry, case: Case) -> bool:
    wide = any(array.dtype in ("int64", "float64") for array in case.feeds[0].values())
    return bool(bug.when(case)) and not (wide and bug.signature.outcome == "mismatch")


def bugs_to_find(stored_only: bool) -> dict[str, dict[str, list[Entry]]]:
    """By op and name. One bug has an entry for each of its outcomes."""
    found: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    stored = {path.stem: load_case(path) for path in sorted(STORED.glob("*.json"))}
    for _, test in suite_classes():
        for bug in built_in_entries(test.op):
            if "paddle-trt" not in bug.backends:
                continue
            names = [
                name
                for name, case in stored.items()
                if case.op.type == test.op
                and case.note.startswith(bug.signature.outcome)
                and bug.when(case)
            ]
            for name in names if stored_only else [bug.bug]:
                found[test.op][name].append(bug)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--stored", action="store_true", help=f"only the bugs in {STORED}")
    given = parser.parse_args()
    hits: dict[str, set[int]] = defaultdict(set)
    for op, bugs in bugs_to_find(given.stored).items():
        for seed in given.seeds:
            options = Options(op=(op,), seed=seed, no_known_bugs=True)
            sample = list(first_cases(chosen_targets(options, [])[0], options))
            for name, entries in bugs.items():
                held = any(triggers(bug, case) for bug in entries for case in sample)
                hits[name].update([seed] if held else [])
    for name, seeds in sorted(hits.items(), key=lambda item: -len(item[1])):
        print(f"{len(seeds)} of {len(given.seeds)}  {name}")
    total, most = sum(map(len, hits.values())), len(hits) * len(given.seeds)
    print(f"{len(hits)} bugs, {len(given.seeds)} seeds: {total} of {most} ({total / most:.1%})")


if __name__ == "__main__":
    main()

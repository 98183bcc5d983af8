"""`sample`: the cases that a scan would try first."""

from __future__ import annotations

import contextlib
import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from ..authoring.known import backends_of
from ..core.case import Case
from ..core.errors import EXIT_OK
from ..core.files import dump_case
from ..engine.budget import budgets
from ..engine.options import DEFAULT_EXAMPLES, Options
from ..targets.choose import chosen_subjects
from ..targets.op_module import Subject


def run(options: Options, paths: Sequence[str]) -> int:
    output = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # what a module prints is no case file
        subjects = chosen_subjects(options, paths)
        while subjects:
            subject = subjects.pop(0)  # and its candidates are freed
            with subject.blame():
                lines = [dump_case(case) for case in first_cases(subject, options)]
            output.writelines(f"{line}\n" for line in lines)
    return EXIT_OK


def first_cases(subject: Subject, options: Options) -> Iterator[Case]:
    """No backend starts, so `auto` stands for paddle-trt, and known bugs of any version count."""
    backends = {"paddle-trt" if name == "auto" else name for name in options.backend}
    bugs = [
        bug
        for bug in subject.test.known_bugs
        if not options.no_known_bugs and backends <= set(backends_of(bug))
    ]
    examples = options.examples or DEFAULT_EXAMPLES
    known = budgets(options)[0].known
    taken: Counter[int] = Counter()

    def wanted(case: Case) -> bool:
        matching = [index for index, bug in enumerate(bugs) if subject.matches(bug, case)]
        if any(taken[index] >= known for index in matching):
            return False
        taken.update(matching)
        return True

    ranked = itertools.islice(subject.candidates, max(300, 12 * examples))
    return itertools.islice(filter(wanted, (each.case for each in ranked)), examples)

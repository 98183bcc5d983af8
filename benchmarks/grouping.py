"""How well a scan's findings match the causes that the built-in known bugs name.

Give it the report of a scan with --no-known-bugs. A failure has each cause whose entry explains it.
A finding merges two causes if, in one of its ops, no single cause explains all of its failures.
"""

import argparse
import itertools
from collections import defaultdict
from pathlib import Path

from trt_ut.core.options import Options
from trt_ut.core.results import Finding, Results
from trt_ut.report.folder import read_run
from trt_ut.targets.choose import chosen_targets


def causes_of_failures(results: Results) -> dict[str, list[set[str]]]:
    """By finding id."""
    by_op: dict[str, list[Finding]] = defaultdict(list)
    for finding in results.every_finding():
        by_op[finding.op].append(finding)
    found = {}
    for target in chosen_targets(Options(op=tuple(by_op), seed=results.seed), []):
        last = max(rank for finding in by_op[target.op] for rank in finding.ranks)
        cases = [each.case for each in itertools.islice(target.candidates(), last + 1)]
        for finding in by_op[target.op]:
            entries = [
                entry
                for entry in target.known_bugs
                if entry.applies(finding.backend, results.versions)
                and entry.fault.outcome is finding.outcome
            ]
            found[finding.id] = [
                {entry.cause for entry in entries if entry.when(cases[rank])}
                for rank in finding.ranks
            ]
    return found


def is_one_cause(failures: list[set[str]]) -> bool:
    named = [causes for causes in failures if causes]
    return not named or bool(set.intersection(*named))


def measure(findings: list[Finding], causes: dict[str, list[set[str]]]) -> str:
    met = {cause for failures in causes.values() for each in failures for cause in each}
    within_ops = across_ops = 0
    for finding in findings:
        by_op: dict[str, list[set[str]]] = defaultdict(list)
        for each in (finding, *finding.others):
            by_op[each.op] += causes[each.id]
        within_ops += all(map(is_one_cause, by_op.values()))
        across_ops += is_one_cause([each for failures in by_op.values() for each in failures])
    total = len(findings)
    return (
        f"{total} findings for {len(met)} causes: {total / len(met):.2f} each. "
        f"{within_ops} ({within_ops / total:.1%}) merge no two causes of one op, "
        f"and {across_ops} ({across_ops / total:.1%}) none at all."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    results, _ = read_run(parser.parse_args().report)
    print(measure(results.findings, causes_of_failures(results)))

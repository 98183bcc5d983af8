"""`replay`: run case files. Known bugs do not apply, so a bug's own file fails."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..core import outcomes
from ..core.errors import UsageError
from ..core.files import load_case
from ..core.results import OpReport, OpResult, Replayed
from ..engine.options import Options
from ..execute.executor import Lab
from ..report.collector import Collector
from ..report.folder import FINDINGS, RESULTS
from ..report.recorder import count
from ..report.terminal import Terminal, print_errors
from ..triage.attribution import blame
from ..triage.grouping import make_finding
from ..workers.machine import share_of_machine


def run(options: Options, paths: Sequence[str]) -> int:
    cases = [(file, load_case(file)) for file in _files(paths)]
    if options.report:
        _refuse_own_findings([file for file, _ in cases], options.report)
    collector, terminal = Collector(options.report), Terminal()
    results, complete = collector.results, False
    spares = min(share_of_machine(0, 1)[1], len(cases) - 1, 3)
    with Lab(
        options.backend, reference=options.reference, timeout=options.timeout, spares=spares
    ) as lab:
        machine = lab.facts()
        try:
            for file, case in cases:
                prepared, report = lab.prepare(case), OpReport(machine=machine)
                verdicts = {name: lab.judge(case, name, prepared) for name in lab.backends}
                seen = {name: verdict.outcome for name, verdict in verdicts.items()}
                for name, verdict in verdicts.items():
                    outcome, detail = verdict.outcome, verdict.detail
                    results.replayed.append(
                        Replayed(file=str(file), backend=name, outcome=outcome, detail=detail)
                    )
                    where = f" on {name}" if len(verdicts) > 1 else ""
                    terminal.say(f"{file}: {outcome}{where}" + (f": {detail}" if detail else ""))
                    if outcome == outcomes.CRASH:
                        terminal.say("\n".join(f"    {x}" for x in verdict.log.splitlines()[:4]))
                    report.ops.append(OpResult(op=case.op.type, backend=name))
                    count(report.ops[-1], verdict)
                    if verdict.failed:
                        finding, report.cases[finding.id] = make_finding(
                            case.op.type, name, verdict
                        )
                        finding.elsewhere = {k: v for k, v in seen.items() if k != name}
                        finding.blame = blame(seen)
                        report.findings.append(finding)
                collector.add(report)
            complete = True
        finally:
            collector.finish(complete=complete)
    terminal.summary(results, collector.folder.path if collector.folder else None)
    print_errors(results)
    for entry in results.replayed:
        if entry.outcome == outcomes.INVALID:
            raise UsageError(f"{entry.file}: ops: native Paddle rejects the case: {entry.detail}")
    return collector.exit_code()


def _refuse_own_findings(files: Sequence[Path], report: str) -> None:
    findings = Path(report, FINDINGS).resolve()
    for file in files:
        if file.resolve().parent == findings:
            raise UsageError(
                f"--report {report}: the new report would replace the one that {file} "
                "belongs to. Choose another folder."
            )


def _files(paths: Sequence[str]) -> list[Path]:
    files = []
    for path in map(Path, paths):
        folder = path / FINDINGS if (path / RESULTS).is_file() else path
        found = sorted(folder.glob("*.json")) if path.is_dir() else [path]
        if not found:
            raise UsageError(f"{path}: the folder has no case file")
        files += found
    return files

"""`report`: merge runs and render them."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from ..core.errors import UsageError
from ..core.options import Options
from ..report.folder import ReportFolder, read_run
from ..report.merge import merge
from ..report.terminal import Terminal, print_errors
from ..report.verdict import verdict
from ..triage.causes import joined


def run(options: Options, given: Namespace) -> int:
    sources, target = given.paths, options.report
    if target is None and (len(sources) > 1 or not Path(sources[0]).is_dir()):
        raise UsageError("give the folder for the merged report with --report DIR")
    if len(set(sources)) < len(sources):
        raise UsageError("a folder is given twice, which would double its counts")
    runs = {source: read_run(Path(source)) for source in sources}
    texts = {key: text for _, cases in runs.values() for key, text in cases.items()}
    results = merge({source: run for source, (run, _) in runs.items()})
    if options.require_judged:
        results.options["require_judged"] = True
    folder = ReportFolder(Path(target or sources[0]))
    findings = [finding for finding in results.findings if id(finding) in texts]
    for finding in findings:
        folder.add_case(finding, texts[id(finding)])
        folder.add_script(finding)
    results.findings = joined(results.findings)
    folder.finish(results)
    Terminal().summary(results, folder.path)
    print_errors(results)
    return verdict(results)[0]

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
    if len({Path(source).resolve() for source in sources}) < len(sources):
        raise UsageError("a folder is given twice, which would double its counts")
    runs = [read_run(Path(source)) for source in sources]
    texts = {key: text for _, cases in runs for key, text in cases.items()}
    results = merge([run for run, _ in runs])
    folder = ReportFolder(Path(target or sources[0]))
    for finding in results.findings:
        folder.add_finding(finding, texts[id(finding)])
    results.findings = joined(results.findings)
    folder.finish(results)
    Terminal().summary(results, folder.path)
    print_errors(results)
    return verdict(results)[0]

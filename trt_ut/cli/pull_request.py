"""`pull-request`: scan the ops whose converters differ from a git revision."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ..authoring.loading import suite_modules
from ..core.errors import EXIT_OK
from ..core.options import Options
from ..report.terminal import Terminal
from ..targets.changed import changed_since
from . import scan

_TIME_FOR_EVERY_OP = 600.0


def run(options: Options, given: Namespace) -> int:
    change, say = changed_since(given.revision, suite_modules()), Terminal().say
    touched = tuple(sorted(change.ops))
    if change.unmapped:
        say(f"Any op may depend on {', '.join(change.unmapped[:3])}, so all are scanned.")
        budget = options.time_budget or (None if options.examples else _TIME_FOR_EVERY_OP)
        options = replace(options, time_budget=budget)
    elif touched:
        say(f"The change touches {', '.join(touched)}.")
        options = replace(options, op=touched)
    else:
        say("No file of the TensorRT route changed, so nothing was scanned.")
        return EXIT_OK
    given.paths = []
    source = options.paddle_source or change.source
    options = replace(options, paddle_source=source, old_route=change.old_route)
    required = touched if options.require_judged else ()  # not the others, if all are scanned
    return scan.run(replace(options, require_judged=False, judged_ops=required), given)

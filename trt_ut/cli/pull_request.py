"""`pull-request`: scan the ops whose converters differ from a git revision."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ..core.errors import EXIT_OK, UnavailableError
from ..core.options import Options
from ..report.terminal import Terminal
from ..targets.changed import changed_since
from ..targets.choose import with_built_in
from ..targets.converters import gaps
from . import scan

_TIME_FOR_EVERY_OP = 600.0


def run(options: Options, given: Namespace) -> int:
    modules, say = with_built_in(given.paths), Terminal().say
    ops = {test.op for _, test in modules}
    change = changed_since(given.revision, ops)
    touched, source = tuple(sorted(change.ops)), options.paddle_source or change.source
    if change.unmapped:
        say(f"Any op may depend on {', '.join(change.unmapped[:3])}, so all are scanned.")
        budget = options.time_budget or (None if options.examples else _TIME_FOR_EVERY_OP)
        options = replace(options, time_budget=budget)
    elif touched:
        say(f"The change touches {', '.join(touched)}.")
        modules = [(path, test) for path, test in modules if test.op in touched]
    elif lacking := gaps(change.converters, source, ops):
        raise UnavailableError("\n".join(map(str, lacking)))
    elif change.converters:
        raise UnavailableError(f"No op module reaches {', '.join(sorted(change.converters))}.")
    else:
        say("No file of the TensorRT route changed, so nothing was scanned.")
        return EXIT_OK
    given.paths = [str(path) for path, _ in modules]
    options = replace(options, paddle_source=source, old_route=change.old_route)
    required = touched if options.require_judged else ()  # not the others, if all are scanned
    options = replace(options, require_judged=False, judged_ops=required)
    return scan.run(options, given, change.converters)

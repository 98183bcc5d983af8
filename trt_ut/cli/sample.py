"""`sample`: the cases that a scan would try first."""

from __future__ import annotations

import contextlib
import sys
from argparse import Namespace

from ..core.errors import EXIT_OK
from ..core.files import dump_case
from ..core.options import Options
from ..engine.sample import first_cases
from ..targets.choose import chosen_targets
from ..targets.names import meanings


def run(options: Options, given: Namespace) -> int:
    output = sys.stdout
    with contextlib.redirect_stdout(sys.stderr):  # what a module prints is no case file
        targets = chosen_targets(options, given.paths)
        warnings = (f"{target.op}: {target.warning}" for target in targets if target.warning)
        for line in (*meanings({target.op for target in targets}, options), *warnings):
            print(f"trt_ut: {line}")
        for target in targets:
            output.writelines([f"{dump_case(case)}\n" for case in first_cases(target, options)])
    return EXIT_OK

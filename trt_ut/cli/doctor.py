"""`doctor`: what this machine can run, and how to mend the rest."""

from __future__ import annotations

import platform
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..backends.gpus import visible_gpus
from ..backends.registry import backend_names
from ..core.errors import EXIT_OK, EXIT_UNAVAILABLE, TrtUtError
from ..core.options import Options
from ..core.version import VERSION
from ..engine.setup import settled
from ..execute.executor import Executor
from ..report.terminal import Terminal
from ..workers.environment import wheel_folders
from ..workers.install import this_install
from ..workers.serve import REFERENCE


def run(options: Options, given: Namespace) -> int:
    """Exits 3 if a scan with the default backend could not run."""
    say = Terminal().say
    say(f"trt_ut {VERSION}, Python {platform.python_version()}")
    gpus = [f"{gpu.name} ({gpu.free_mib} MiB free)" for gpu in visible_gpus()]
    say(f"GPU: {', '.join(gpus) or 'the driver shows none'}")
    wheels = ", ".join(map(str, wheel_folders(map(Path, this_install().path))))
    say(f"NVIDIA libraries: {wheels or 'no wheels, so those on the system library path'}\n")
    working = set()
    with Executor(settled(replace(options, no_baseline=True))) as executor:
        for name in (REFERENCE, *backend_names()):
            try:
                info = executor.info(name)
            except TrtUtError as error:
                say(f"no   {error}", "red")
                continue
            working.add(name)
            versions = ", ".join(f"{key} {value}" for key, value in info.versions.items())
            say(f"ok   {name}: {versions}", "green")
            for package, origin in info.origins.items():
                say(f"     {package} from {origin}", "dim")
            for note in info.notes:
                say(f"     {note}", "yellow")
        if REFERENCE not in working:
            return EXIT_UNAVAILABLE
        default = executor.backends[0]
    say(f"\n--backend auto takes {default}.")
    return EXIT_OK if default in working else EXIT_UNAVAILABLE

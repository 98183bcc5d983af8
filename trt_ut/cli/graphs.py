"""`graphs`: the scan, of random graphs."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ..core.options import Options
from ..targets.choose import own_classes
from . import scan


def run(options: Options, given: Namespace) -> int:
    files = {str(path): None for path, _ in own_classes(given.paths)}
    given.paths = []
    return scan.run(replace(options, graphs=True, graph_modules=tuple(files)), given)

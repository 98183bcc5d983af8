"""`graphs`: the scan, of random graphs."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace

from ..core.options import Options
from . import scan


def run(options: Options, given: Namespace) -> int:
    given.paths = []
    return scan.run(replace(options, graphs=True), given)

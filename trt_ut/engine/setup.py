"""Checks that come before a run's first worker starts."""

from __future__ import annotations

from dataclasses import replace

from ..core.options import Options
from ..triage.baseline import folder_in_force
from ..workers.install import base_install, base_python


def settled(options: Options) -> Options:
    """With the base and the baseline checked, and named so that any process finds them."""
    against = None if options.against is None else base_python(options.against)
    if against:
        base_install(against)
    return replace(options, against=against, baseline=folder_in_force(options))

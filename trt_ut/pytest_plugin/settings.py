"""What each process of a run is told, as plain data."""

from __future__ import annotations

from dataclasses import dataclass

import pytest

from ..core.options import Options


@dataclass(frozen=True)
class Settings:
    """Under the command line it holds more than the options."""

    options: Options
    files: tuple[str, ...] = ()  # to collect in place of pytest's arguments
    ops: tuple[str, ...] = ()  # those of the files that were chosen
    allowed: int = 1  # how many processes `-j` has room for


SETTINGS = pytest.StashKey[Settings]()

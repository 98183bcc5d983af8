"""What each process of a run is told, as plain data."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass

import pytest

from ..core.options import Options


@dataclass(frozen=True)
class Settings:
    """Under the command line it holds more than the options."""

    options: Options
    began: float  # in seconds since the epoch: start-up counts against a time budget
    files: tuple[str, ...] = ()  # to collect in place of pytest's arguments
    ops: tuple[str, ...] = ()  # those of the files that were chosen
    allowed: int = 1  # how many processes `-j` has room for

    @property
    def seconds_left(self) -> float:
        budget = self.options.time_budget
        return math.inf if budget is None else budget - max(time.time() - self.began, 0)


SETTINGS = pytest.StashKey[Settings]()

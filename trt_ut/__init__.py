"""Randomized unit tests for the converters that turn Paddle ops into TensorRT layers.

The names in `__all__` are the public API; every submodule is private. They load on first use,
because pytest imports this package in every project that has it installed.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from .core.version import VERSION

if TYPE_CHECKING:
    from .api import ScanResult, check_case, scan_op
    from .authoring.base import TrtLayerAutoScanTest
    from .authoring.installed import paddle
    from .authoring.known import KnownBug
    from .authoring.strategies import (
        ANY_DTYPE,
        FLOAT,
        INDEX_DTYPES,
        INTEGER,
        NUMERIC,
        Draw,
        dims,
        shapes,
        tensors,
    )
    from .authoring.values import Indices, Values, constant
    from .backends.base import Backend, BackendInfo, DeclinedError, Engine, Job
    from .core.case import Case, Tolerance
    from .core.dims import Dim
    from .core.errors import UnavailableError, UsageError
    from .core.files import load_case
    from .core.outcomes import Outcome
    from .core.program import Feed, OpConfig, ProgramConfig, TensorConfig
    from .core.results import Finding, OpResult
    from .core.trigger import Trigger
    from .core.verdict import Verdict

__version__ = VERSION

__all__ = [
    "ANY_DTYPE", "FLOAT", "INDEX_DTYPES", "INTEGER", "NUMERIC", "Backend", "BackendInfo", "Case",
    "DeclinedError", "Dim", "Draw", "Engine", "Feed", "Finding", "Indices", "Job", "KnownBug",
    "OpConfig", "OpResult", "Outcome", "ProgramConfig", "ScanResult", "TensorConfig", "Tolerance",
    "Trigger", "TrtLayerAutoScanTest", "UnavailableError", "UsageError", "Values", "Verdict",
    "check_case", "constant", "dims", "load_case", "paddle", "scan_op", "shapes", "tensors",
]  # fmt: skip

_HOMES = (
    "core.errors", "core.dims", "core.program", "core.case", "core.files", "backends.base",
    "authoring.values", "authoring.strategies", "authoring.known", "authoring.base",
    "authoring.installed", "core.results", "core.verdict", "api",
)  # fmt: skip


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""Mistakes in an op module that would otherwise pass silently, or be blamed on Paddle."""

from __future__ import annotations

import contextlib
import traceback
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from hypothesis.errors import UnsatisfiedAssumption

from ..core.case import PRECISIONS, Tolerance
from ..core.errors import TrtUtError, UsageError
from ..core.pir import is_pir
from .base import TrtLayerAutoScanTest
from .known import KnownBug

_PACKAGE = Path(__file__).parents[1]


def check_class(test: TrtLayerAutoScanTest) -> None:
    """Raise `TypeError` for the first member of the wrong kind."""
    forms = test.must_draw
    checks = {
        "outputs": (
            _list_of(test.outputs, str) or _mapping_of(test.outputs, int),
            'a list of slots, such as ["Out"], or a dict of their counts',
        ),
        "known_bugs": (_list_of(test.known_bugs, KnownBug), "a list of KnownBug"),
        "must_draw": (
            isinstance(forms, Sequence) and len(forms) <= 8 and all(map(callable, forms)),
            "a list of up to 8 functions of a case",
        ),
        "quantized": (
            test.quantized is None or _mapping_of(test.quantized, int, type(None)),
            "a dict of slots, each with an axis or None",
        ),
        "no_effect": (_mapping_of(test.no_effect, str), "a dict of names, each with a reason"),
        "tolerances": (
            _mapping_of(test.tolerances, Tolerance) and set(test.tolerances) <= set(PRECISIONS),
            f"a dict of Tolerance, with keys from {', '.join(PRECISIONS)}",
        ),
    }
    for member, (right, wanted) in checks.items():
        if not right:
            raise TypeError(f"{type(test).__name__}.{member} must be {wanted}")
    if is_pir(test.op) and (test.pattern or test.quantized is not None):
        raise TypeError("`pattern` and `quantized` are for legacy ops only")


@contextlib.contextmanager
def users_code(op: str, path: Path) -> Iterator[None]:
    """Report an exception as a fault of the op's module, with the line that it came from."""
    try:
        yield
    except (UnsatisfiedAssumption, TrtUtError):
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"{op}: {describe_error(error, path)}") from None


def describe_error(error: BaseException, fallback: Path) -> str:
    """An exception in one line, with the innermost place that is the user's own code."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if "test_cases" in frame.filename
        or not (
            Path(frame.filename).is_relative_to(_PACKAGE)
            or "/lib/python" in frame.filename
            or frame.filename.startswith("<")
        )
    ]
    where = f"{frames[-1].filename}:{frames[-1].lineno}" if frames else fallback
    return f"{where}: {type(error).__name__}: {error}"


def _list_of(value: object, kind: type) -> bool:
    if not isinstance(value, Sequence) or isinstance(value, str):
        return False
    return all(isinstance(item, kind) for item in value)


def _mapping_of(value: object, *kinds: type) -> bool:
    return isinstance(value, Mapping) and all(isinstance(item, kinds) for item in value.values())

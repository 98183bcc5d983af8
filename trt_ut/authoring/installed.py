"""The installed Paddle as op modules see it. Asking about it does not import it."""

from __future__ import annotations

import contextlib
import importlib.util
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

_LOG_LEVEL = "GLOG_minloglevel"


def has_package(name: str) -> bool:
    """Whether Paddle has this subpackage."""
    spec = importlib.util.find_spec("paddle")
    return bool(spec and spec.origin and Path(spec.origin).with_name(name).is_dir())


def is_paddle_3() -> bool:
    """By a package that came with Paddle 3, since a source build's version is 0.0.0."""
    return has_package("_typing")


@contextlib.contextmanager
def importing_paddle() -> Iterator[None]:
    """Around code that may import Paddle, which would write warnings here and take SIGTERM."""
    handler = signal.getsignal(signal.SIGTERM)
    with contextlib.ExitStack() as undo:
        undo.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "No ccache found")
        if _LOG_LEVEL not in os.environ:  # the workers must not inherit it
            os.environ[_LOG_LEVEL] = "2"
            undo.callback(os.environ.pop, _LOG_LEVEL, None)
        yield
    if "paddle" in sys.modules and handler is not None:
        with contextlib.suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, handler)


def import_paddle() -> ModuleType:
    if "paddle" in sys.modules:
        return sys.modules["paddle"]
    with importing_paddle():
        return importlib.import_module("paddle")


class _Paddle:
    """The package `paddle`, which is imported when a name in it is first used."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_paddle(), name)


paddle = _Paddle()

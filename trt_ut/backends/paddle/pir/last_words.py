"""An error message for the case that Paddle kills the process which draws cases."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from collections.abc import Callable, Iterator

from ....core.errors import EXIT_USAGE

_FATAL = (signal.SIGABRT, signal.SIGFPE, signal.SIGSEGV)
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)
_set_handler = ctypes.CDLL(None).signal
_set_handler.argtypes = (ctypes.c_int, _Handler)


@contextlib.contextmanager
def last_words(message: Callable[[str], object]) -> Iterator[None]:
    """`message` is given the signal's name. Python's own handlers would run too late."""

    @_Handler  # type: ignore[untyped-decorator]
    def end(number: int) -> None:
        os.write(2, f"trt_ut: {message(signal.Signals(number).name)}\n".encode())
        os._exit(EXIT_USAGE)

    for number in _FATAL:
        _set_handler(number, end)
    try:
        yield
    finally:
        for number in _FATAL:
            _set_handler(number, _Handler())  # the default

"""Keeping a worker alive through one kind of segfault that is known to harm nothing else.

When TensorRT cannot build a network, it logs that and returns a null pointer, which Paddle reads at
once. That is most crashes, and a new worker costs ten seconds and all its compiled kernels. So the
signal's handler never returns: the worker goes on serving from inside it, on top of the dead call.
Its heap is then in an unknown state, so the pool repeats its start-up checks, and a fresh worker
confirms each new finding. The handler needs Python's lock: a segfault in another thread during a
build would show as a timeout.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
from collections.abc import Callable, Iterator
from typing import NoReturn

from .logs import last_line

# Each survival leaves its frames on the stack, and its half-built engine in memory.
MAX_SURVIVALS = 30
# After a fault inside malloc, a handler that allocates waits for ever. An alarm then ends it.
_HANDLER_SECONDS = 5
_TAIL_BYTES = 1024
_SIGACTION_BYTES = 256  # more than the struct takes on any Linux; it is only saved and restored

_libc = ctypes.CDLL(None)
_alarm = _libc.alarm  # looked up now, since a lookup may allocate
_Handler = ctypes.CFUNCTYPE(None, ctypes.c_int)


class Survival:
    """`resume` is called in place of dying, if the last line logged holds `last_words`."""

    def __init__(self, resume: Callable[[], NoReturn]) -> None:
        self.last_words, self._resume = "", resume
        self._handler = _Handler(self._on_segfault)
        self._usual = ctypes.create_string_buffer(_SIGACTION_BYTES)
        self._left = MAX_SURVIVALS

    @contextlib.contextmanager
    def armed(self) -> Iterator[None]:
        _libc.sigaction(signal.SIGSEGV, None, self._usual)
        if self.last_words:
            _libc.signal(signal.SIGSEGV, self._handler)
        try:
            yield
        finally:
            self._disarm()

    def _disarm(self) -> None:
        _libc.sigaction(signal.SIGSEGV, self._usual, None)

    def _on_segfault(self, _: int) -> None:
        _alarm(_HANDLER_SECONDS)
        self._disarm()
        if self._left and self.last_words in last_line(end_of_log()):
            _alarm(0)
            self._left -= 1
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGSEGV])
            self._resume()
        signal.raise_signal(signal.SIGSEGV)  # the usual action gets it once this handler returns


def end_of_log() -> str:
    """The worker's log is its stderr, and is emptied before each call."""
    tail = os.pread(2, _TAIL_BYTES, max(os.fstat(2).st_size - _TAIL_BYTES, 0))
    return tail.decode(errors="replace")

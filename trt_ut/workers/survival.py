"""Keeping a worker alive through one kind of crash that is known to harm nothing else.

When TensorRT cannot build a network, it logs that and returns a null pointer, which Paddle reads at
once. That is most crashes, and a new worker costs ten seconds and all its compiled kernels. So the
signal's handler never returns: the worker goes on serving from inside it, on top of the dead call.
Its heap is then in an unknown state, so the pool repeats its start-up checks, and a fresh worker
confirms each new finding. The handler needs Python's lock: a segfault in another thread during a
build would show as a timeout. Paddle2ONNX's abort after a refusal is outlived in the same way.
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
    """`resume` is called in place of dying of `harmless`: a signal, after these last words."""

    def __init__(self, resume: Callable[[signal.Signals], NoReturn]) -> None:
        self.harmless: tuple[signal.Signals, str] | None = None
        self._resume, self._handler = resume, _Handler(self._on_signal)
        self._usual = ctypes.create_string_buffer(_SIGACTION_BYTES)
        self._left = MAX_SURVIVALS

    @contextlib.contextmanager
    def armed(self) -> Iterator[None]:
        if self.harmless:
            _libc.sigaction(self.harmless[0], None, self._usual)
            _libc.signal(self.harmless[0], self._handler)
        try:
            yield
        finally:
            self._disarm()

    def _disarm(self) -> None:
        if self.harmless:
            _libc.sigaction(self.harmless[0], self._usual, None)

    def _on_signal(self, _: int) -> None:
        _alarm(_HANDLER_SECONDS)
        self._disarm()
        assert self.harmless
        caught, last_words = self.harmless
        if self._left and last_words in last_line(end_of_log()):
            _alarm(0)
            self._left -= 1
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [caught])
            self._resume(caught)
        signal.raise_signal(caught)  # the usual action gets it once this handler returns


def end_of_log() -> str:
    """The worker's log is its stderr, and is emptied before each call."""
    tail = os.pread(2, _TAIL_BYTES, max(os.fstat(2).st_size - _TAIL_BYTES, 0))
    return tail.decode(errors="replace")

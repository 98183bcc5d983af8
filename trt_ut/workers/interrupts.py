"""Ctrl-C and SIGTERM on the command line: never lost, and never cutting the clean-up."""

from __future__ import annotations

import contextlib
import math
import signal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

SIGNALS = frozenset({signal.SIGINT, signal.SIGTERM})
_GRACE_SECONDS = 10.0
# `timeout` and some CI runners signal twice at once, which is one request.
_REPEAT_SECONDS = 1.0

_wind_down: list[Callable[[], None]] = []


def install() -> None:
    """Raise KeyboardInterrupt on either signal, so that a cancelled CI job gets its results too."""
    last, report_unraisable = -math.inf, sys.unraisablehook

    def on_signal(*_: object) -> None:
        nonlocal last
        previous, last = last, time.monotonic()
        if last - previous < _REPEAT_SECONDS:
            return
        if _wind_down:
            _interrupt_in(_GRACE_SECONDS)
            _wind_down.pop()()
        else:
            raise KeyboardInterrupt

    def on_unraisable(lost: Any) -> None:
        # Python drops what is raised in a finalizer or a callback of the garbage collector.
        if lost.exc_type is KeyboardInterrupt:
            _interrupt_in(0.02)
        else:
            report_unraisable(lost)

    for number in SIGNALS:
        signal.signal(number, on_signal)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    sys.unraisablehook = on_unraisable


@contextlib.contextmanager
def winding_down(stop: Callable[[], None]) -> Iterator[None]:
    """Let the first signal call `stop`. A second one, or a grace period's end, raises as usual."""
    _wind_down[:] = [stop]
    try:
        yield
    finally:
        _wind_down.clear()
        _interrupt_in(0)


@contextlib.contextmanager
def blocked() -> Iterator[None]:
    """Hold the signals back. A process started meanwhile keeps them blocked for life."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def arrives_within(seconds: float) -> bool:
    """Wait that long for a signal, if this process has them blocked and so must ask for them."""
    if signal.pthread_sigmask(signal.SIG_BLOCK, ()) >= SIGNALS:
        return signal.sigtimedwait(SIGNALS, seconds) is not None
    time.sleep(seconds)
    return False


def _interrupt_in(seconds: float) -> None:
    """Zero cancels."""
    signal.setitimer(signal.ITIMER_REAL, seconds)

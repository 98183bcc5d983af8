"""How the xdist workers on the controller's own machine end: both sides of it.

The command line starts them with Ctrl-C and SIGTERM blocked, so no exception can land in the middle
of xdist's protocol. They ask for the signal, stop their scans, and report what they have.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Callable, Generator

import psutil
import pytest

from ..workers import interrupts
from .controller import Controller


class LocalProcesses:
    """The controller's side, as a pytest plugin."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._winding_down = contextlib.ExitStack()

    @pytest.hookimpl(wrapper=True)
    def pytest_sessionstart(self) -> Generator[None, None, None]:
        self._winding_down.enter_context(interrupts.winding_down(self._stop))
        with interrupts.blocked():
            yield
        if self._controller.interrupted:
            self._stop()  # again, for those that had not started

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._winding_down.close()

    def _stop(self) -> None:
        self._controller.interrupted = True
        for process in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                process.send_signal(signal.SIGINT)


def follow_controller(stop: Callable[[], None]) -> None:
    """A scan process's side: call `stop` on a signal, and exit if the controller is killed."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            if interrupts.arrives_within(0.2):
                stop()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()

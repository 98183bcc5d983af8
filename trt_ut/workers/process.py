"""One worker process, seen from outside."""

from __future__ import annotations

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import psutil

from . import guardian
from .channel import receive, send
from .install import Install

_LOG_BYTES = 1 << 16


class Supervisor:
    """Owns the scratch folder and the guardian that outlasts a killed parent."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="trt_ut-"))
        self._lock = threading.Lock()
        self._guardian = subprocess.Popen(
            [sys.executable, "-I", "-S", guardian.__file__, str(self.scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )

    def tell(self, line: str) -> None:
        assert self._guardian.stdin
        with self._lock, contextlib.suppress(OSError, ValueError):
            self._guardian.stdin.write(f"{line}\n".encode())

    def close(self) -> None:
        assert self._guardian.stdin
        self._guardian.stdin.close()
        self._guardian.wait()
        shutil.rmtree(self.scratch, ignore_errors=True)


@dataclass(frozen=True)
class Service:
    """What a worker runs: the reference or a backend, with the arguments of its `start`."""

    name: str
    install: Install
    environment: dict[str, str]
    gpu: bool = False
    arguments: tuple[Any, ...] = ()

    @property
    def label(self) -> str:
        return (
            f"On the base, {self.install.python}: {self.name}" if self.install.base else self.name
        )


@dataclass(frozen=True)
class Raised:
    """An exception in a worker. `kind` is its nearest class that every process can import."""

    kind: type
    name: str
    message: str

    @classmethod
    def of(cls, error: Exception) -> Raised:
        classes = type(error).__mro__
        kind = next(each for each in classes if each.__module__.startswith(("trt_ut.", "builtins")))
        return cls(kind, type(error).__name__, str(error))

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


@dataclass
class Reply:
    """How a call ended: with a value, an exception, a death or a hang.

    `survived` names a fatal signal that the worker outlived.
    """

    value: Any = None
    error: Raised | None = None
    death: str | None = None
    survived: str | None = None
    timed_out: bool = False
    suspended: bool = False  # when its time ran out
    stage: str = ""
    log: str = ""

    @property
    def lost(self) -> bool:
        return self.timed_out or self.death is not None

    @property
    def fatal(self) -> str | None:
        """What ended the call, and would have ended a user's process."""
        return self.death or self.survived


class Worker:
    """A process that starts its service at once, and then takes one call at a time."""

    def __init__(self, supervisor: Supervisor, service: Service) -> None:
        self._supervisor = supervisor
        self._folder = Path(tempfile.mkdtemp(dir=supervisor.scratch))
        self._log = os.open(self._folder / "log", os.O_RDWR | os.O_CREAT | os.O_APPEND)
        self._connection, theirs = Pipe()
        self._stopping = threading.Lock()
        path, harness = service.install.path, service.install.harness
        code = (
            f"import sys; sys.path[:0] = {harness!r}; import trt_ut; sys.path[:] = {path!r}; "
            "from trt_ut.workers.serve import main; main()"
        )
        with theirs:
            self._process = subprocess.Popen(
                [service.install.python, "-c", code, str(theirs.fileno()), service.name],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                cwd=self._folder,
                env={**service.environment, "TMPDIR": str(self._folder)},
                start_new_session=True,  # Ctrl-C reaches the harness alone
            )
        supervisor.tell(f"+{self.pid}")
        self.calls = self.engines = 0
        self.proven = False  # to work after a signal that it survived
        self.started: Reply | None = None
        with contextlib.suppress(OSError):
            send(self._connection, ("start", service.arguments))

    @property
    def pid(self) -> int:
        return self._process.pid

    @cached_property
    def _watched(self) -> psutil.Process:
        return psutil.Process(self.pid)

    def ready(self) -> bool:
        """Whether `wait_started` would return at once."""
        return bool(self.started or self._connection.poll())

    def wait_started(self, timeout: float) -> Reply:
        if self.started is None:
            self.started = self._exchange(None, timeout)
        return self.started

    def call(self, method: str, arguments: tuple[Any, ...], timeout: float) -> Reply:
        self.calls += 1
        os.ftruncate(self._log, 0)
        return self._exchange((method, arguments), timeout)

    def _exchange(self, request: Any, timeout: float) -> Reply:
        reply = Reply()

        def give_up() -> None:
            reply.timed_out, reply.suspended = True, self.suspended()
            self.kill()  # which ends a read or a write that waits for it

        timer = threading.Timer(timeout, give_up)
        timer.daemon = True
        timer.start()
        try:
            if request:
                send(self._connection, request)
            kind = "stage"
            while kind == "stage":
                kind, payload = receive(self._connection)
                setattr(reply, kind, payload)
        except (EOFError, OSError):
            reply.death = None if reply.timed_out else self._cause_of_death()
        finally:
            timer.cancel()
        with contextlib.suppress(OSError):
            size = os.fstat(self._log).st_size
            data = os.pread(self._log, _LOG_BYTES, max(size - _LOG_BYTES, 0))
            reply.log = data.decode(errors="replace")
        return reply

    def _cause_of_death(self) -> str:
        try:
            status = self._process.wait(10)
        except subprocess.TimeoutExpired:
            return "a closed connection"
        if status == -signal.SIGALRM:  # set by the handler of a segfault, in case it gets stuck
            return "SIGSEGV"
        try:
            return signal.Signals(-status).name
        except ValueError:
            return f"exit status {status}"

    def memory(self) -> int:
        try:
            return int(self._watched.memory_info().rss)
        except psutil.Error:
            return 0

    def suspended(self) -> bool:
        try:
            return self._watched.status() == psutil.STATUS_STOPPED
        except psutil.Error:
            return False

    def kill(self) -> None:
        with contextlib.suppress(OSError):
            os.killpg(self.pid, signal.SIGKILL)

    def stop(self) -> None:
        """Kill the process, wait for it and remove its files."""
        if not self._stopping.acquire(blocking=False):
            return
        self.kill()
        self._process.wait()
        self._supervisor.tell(f"-{self.pid}")
        self._connection.close()
        os.close(self._log)
        shutil.rmtree(self._folder, ignore_errors=True)

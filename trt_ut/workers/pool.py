"""Warm workers with spares behind them, so that a crash costs one case and little time.

For each lane, one thread may have a call under way at once, each in a worker of its own.
"""

from __future__ import annotations

import contextlib
import itertools
import re
import threading
import time
from collections.abc import Iterator
from typing import Any

from ..backends.base import BackendInfo
from ..core.errors import UnavailableError
from .logs import error_lines
from .machine import Share
from .process import Reply, Service, Supervisor, Worker

START_SECONDS = 300.0
_ATTEMPTS = 8
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")
_PROOF_SECONDS = 30.0
_RESTART_SECONDS = 60.0  # for which workers that are killed as they start are started again
# Paddle keeps every engine that a process has built.
MAX_GROWTH_BYTES = 3 << 30
MAX_GPU_ENGINES = 600
# After one of these, every later CUDA call in the process may fail.
_CUDA_ERROR = re.compile(
    r"illegal (memory|instruction|address)|misaligned address|launch fail|out of memory"
    r"|device-side assert|Cuda Runtime \((?!no kernel)|CUDA error\((?!209)",
    re.IGNORECASE,
)


class HaltedError(Exception):
    """The pool was closed before a worker answered."""


class Pool:
    def __init__(self, supervisor: Supervisor, service: Service, share: Share) -> None:
        self._supervisor, self._service, self._max_spares = supervisor, service, share.max_spares
        self.lanes, self._spares = share.lanes, 0
        self._workers: list[Worker] = []
        self._busy: dict[int, Worker] = {}  # by thread
        self._info: BackendInfo | None = None
        self._memory_at_start = 0
        self._survivors_work, self.outlived_a_crash = True, False
        self._closed = False
        self._changing = threading.Condition()
        self._fill()

    @property
    def info(self) -> BackendInfo:
        """What the service reported when it started. Raises `UnavailableError` if it could not."""
        if self._info is None:
            with self._lane():
                self._take_started(fresh=False)
        assert self._info
        return self._info

    def pids(self) -> list[int]:
        return [worker.pid for worker in sorted(self._workers, key=_warmest_first)]

    def all_ready(self) -> bool:
        """Whether every worker, spares included, has finished starting."""
        return all(worker.ready() for worker in list(self._workers))

    def call(self, method: str, *arguments: Any, timeout: float, fresh: bool = False) -> Reply:
        """Run a method in a worker: with `fresh`, in one that has run nothing yet."""
        for _ in range(_ATTEMPTS):
            with self._lane():
                reply = self._call(self._take_started(fresh), method, arguments, timeout)
            # No case kills or suspends its own worker: someone else did, so it gets another.
            if reply.death not in _FROM_OUTSIDE and not reply.suspended:
                break
        return reply

    def close(self) -> None:
        """Kill the workers. Calls under way in other threads, and later ones, are halted."""
        with self._changing:
            self._closed = True
            workers, self._workers = self._workers, []
        for worker in workers:
            worker.kill()
        with self._changing:
            self._changing.wait_for(lambda: self._busy.keys() <= {threading.get_ident()})
        for worker in workers:
            worker.stop()

    @contextlib.contextmanager
    def _lane(self) -> Iterator[None]:
        """Give back the worker that this thread takes meanwhile."""
        try:
            yield
        finally:
            with self._changing:
                self._busy.pop(threading.get_ident(), None)
                self._changing.notify_all()

    def _call(self, worker: Worker, method: str, arguments: Any, timeout: float) -> Reply:
        try:
            reply = worker.call(method, arguments, timeout)
            self.outlived_a_crash |= bool(reply.survived)
            broken = reply.survived and not self._still_works(worker, timeout)
        except BaseException:  # its answer would go to the next caller
            self._retire(worker, replace=False)
            raise
        if len(self._workers) > self.lanes + self._spares and worker is self._workers[-1]:
            self._retire(worker, replace=False)  # it was started only to be fresh
        elif reply.lost or broken or self._worn_out(worker, reply):
            self._retire(worker)
        return reply

    def _take_started(self, fresh: bool) -> Worker:
        patience = time.monotonic() + _RESTART_SECONDS
        for attempt in itertools.count(1):
            worker = self._take(fresh)
            first_use = worker.started is None
            reply = worker.wait_started(START_SECONDS if worker.ready() else 0.001)
            if reply.value and not reply.lost:
                if first_use:
                    self._info, self._memory_at_start = reply.value, worker.memory()
                    self._fill()
                return worker
            outside = reply.death in _FROM_OUTSIDE or (self._info is not None and not reply.error)
            self._retire(worker, replace=False)
            if not outside or (attempt >= _ATTEMPTS and time.monotonic() > patience):
                break
        raise UnavailableError(self._why_not(reply))

    def _take(self, fresh: bool) -> Worker:
        """Wait for a free lane and an idle worker that has finished starting."""
        give_up = time.monotonic() + START_SECONDS
        with self._changing:
            self._busy.pop(threading.get_ident(), None)
            while not self._closed:
                self._fill()
                idle = [worker for worker in self._workers if worker not in self._busy.values()]
                if fresh:
                    idle = [worker for worker in idle if not worker.calls] or [self._add_worker()]
                idle.sort(key=_warmest_first)
                if not idle or len(self._busy) >= self.lanes:
                    give_up = time.monotonic() + START_SECONDS
                elif idle[0].ready() or time.monotonic() > give_up:
                    self._busy[threading.get_ident()] = idle[0]
                    return idle[0]
                elif idle[0].suspended():
                    idle[0].kill()
                self._changing.wait(0.01)
        raise HaltedError

    def _why_not(self, reply: Reply) -> str:
        if reply.error and reply.error.kind is UnavailableError:
            return f"{self._service.label} cannot run here. {reply.error.message}"
        cause = reply.error or reply.death or "it took too long"
        remedy = "Run `python -m trt_ut doctor` to see what is missing."
        if reply.death in _FROM_OUTSIDE:
            remedy = "Something keeps killing it, most likely for want of memory: try a lower -j."
        log = error_lines(reply.log)
        return f"{self._service.label} did not start ({cause}). {remedy}\n{log}".strip()

    def _still_works(self, worker: Worker, timeout: float) -> bool:
        """Repeat a survivor's start-up checks once: another Paddle build may leave a lock held."""
        if self._survivors_work and not worker.proven:
            again = worker.call("start", self._service.arguments, min(timeout, _PROOF_SECONDS))
            self._survivors_work = worker.proven = again.value == self._info
        return self._survivors_work

    def _worn_out(self, worker: Worker, reply: Reply) -> bool:
        if getattr(reply.value, "wears_out", False):
            return True
        if self._service.gpu:
            text = f"{reply.log} {reply.error} {getattr(reply.value, 'error', '')}"
            worker.engines += reply.stage.startswith(("run", "reload"))
            if worker.engines >= MAX_GPU_ENGINES or _CUDA_ERROR.search(text):
                return True
        return worker.memory() > self._memory_at_start + MAX_GROWTH_BYTES

    def _retire(self, worker: Worker, replace: bool = True) -> None:
        with self._changing:
            if worker in self._workers:
                self._workers.remove(worker)
            # The one rule for spares. A start holds up the card's builds, so there are none at
            # first, and one more whenever a loss leaves no worker ready.
            if replace and not any(each.ready() for each in self._workers):
                self._spares = min(self._spares + 1, self._max_spares)
        worker.stop()
        if replace:
            self._fill()

    def _fill(self) -> None:
        # Start-ups contend for the driver, so the others wait until the first worker is up.
        wanted = self.lanes + self._spares if self._info else 1
        with self._changing:
            while not self._closed and len(self._workers) < wanted:
                self._add_worker()

    def _add_worker(self) -> Worker:
        self._workers.append(worker := Worker(self._supervisor, self._service))
        return worker


def _warmest_first(worker: Worker) -> tuple[bool, int]:
    """A worker keeps the kernels that it has compiled."""
    return not worker.ready(), -worker.calls

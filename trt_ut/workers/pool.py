"""Warm workers with spares behind them, so that a crash costs one case and little time.

`lanes` threads may have a call under way at once, each in a worker of its own.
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
from .environment import worker_environment
from .logs import error_lines
from .process import Reply, Supervisor, Worker

START_SECONDS = 300.0
_ATTEMPTS = 8
_PROOF_SECONDS = 30.0
_RESTART_SECONDS = 60.0  # for which workers that are killed as they start are started again
# Paddle keeps every engine that a process has built.
MAX_GROWTH_BYTES = 3 << 30
MAX_GPU_CALLS = 600
# After one of these, every later CUDA call in the process may fail.
_CUDA_ERROR = re.compile(
    r"illegal (memory|instruction|address)|misaligned address|launch fail|out of memory"
    r"|device-side assert|Cuda Runtime \((?!no kernel)|CUDA error\((?!209)",
    re.IGNORECASE,
)


class OutOfTimeError(Exception):
    """The caller's deadline passed before a worker answered."""


class Pool:
    def __init__(
        self,
        supervisor: Supervisor,
        service: str,
        *,
        gpu: bool = False,
        device: str | None = None,
        spares: int = 0,
        max_spares: int = 1,
        lanes: int = 1,
    ) -> None:
        self._supervisor, self.service, self._gpu = supervisor, service, gpu
        self._environment = worker_environment(supervisor.scratch, gpu=gpu, device=device)
        self._spares, self._max_spares = spares, max(spares, max_spares)
        self.lanes = lanes
        self._workers: list[Worker] = []  # a call takes the first that is idle and ready
        self._busy: dict[int, Worker] = {}  # by thread
        self._info: BackendInfo | None = None
        self._baseline = 0
        self._retired_cpu_seconds = 0.0
        self._survivors_work = True
        self._closed = False
        self._changing = threading.Condition()
        self._fill()

    @property
    def info(self) -> BackendInfo:
        """What the service said when it started. Raises `UnavailableError` if it could not."""
        if self._info is None:
            with self._lane():
                self._take_started(None)
        assert self._info
        return self._info

    def pids(self) -> list[int]:
        return [worker.pid for worker in list(self._workers)]

    def all_ready(self) -> bool:
        """Whether every worker, spares included, has finished starting."""
        return all(worker.ready() for worker in list(self._workers))

    def cpu_seconds(self) -> float:
        """Processor time that the workers have spent on calls, those under way included."""
        with self._changing:
            return self._retired_cpu_seconds + sum(each.cpu_seconds() for each in self._workers)

    def call(
        self, method: str, *arguments: Any, timeout: float, deadline: float | None = None
    ) -> Reply:
        """Run a method in the worker. Raises `OutOfTimeError` at `deadline`, a monotonic time."""
        for _ in range(_ATTEMPTS):
            with self._lane():
                worker = self._take_started(deadline)
                allowed = _remaining(timeout, deadline)
                reply, disturbed = self._call(worker, method, arguments, allowed, timeout)
            if reply.timed_out and allowed < timeout:
                raise OutOfTimeError
            if not disturbed:
                break
        return reply

    def expect_crashes(self) -> None:
        """Start every spare that is allowed, ahead of need."""
        self._spares = self._max_spares
        self._fill()

    def keep_a_spare(self) -> None:
        """From now on, if one is allowed."""
        self._spares = max(self._spares, min(1, self._max_spares))
        self._fill()

    def open_lane(self) -> None:
        """Start a worker for a lane that has none, unless one is starting already."""
        with self._changing:
            if not self._closed and len(self._workers) < self.lanes and self.all_ready():
                self._add_worker()

    def close(self) -> None:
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

    def _call(
        self, worker: Worker, method: str, arguments: Any, allowed: float, timeout: float
    ) -> tuple[Reply, bool]:
        """The reply, and whether someone else disturbed the worker."""
        try:
            reply = worker.call(method, arguments, allowed)
            broken = reply.survived and not self._still_works(worker, timeout)
        except BaseException:  # its answer would go to the next caller
            self._retire(worker, replace=False)
            raise
        # No case kills or suspends its own worker: someone else did, so it gets another.
        disturbed = reply.death == "SIGKILL" or (reply.timed_out and worker.suspended())
        if reply.lost or broken or self._worn_out(worker, reply):
            self._retire(worker)
        return reply, disturbed

    def _take_started(self, deadline: float | None) -> Worker:
        patience = time.monotonic() + _RESTART_SECONDS
        for attempt in itertools.count(1):
            worker = self._take(deadline)
            fresh = worker.started is None
            reply = worker.wait_started(START_SECONDS if worker.ready() else 0.001)
            if reply.value:
                if fresh:
                    self._info, self._baseline = reply.value, worker.memory()
                    self._fill()
                return worker
            outside = reply.death == "SIGKILL" or (self._info is not None and not reply.error)
            self._retire(worker, replace=False)
            if not outside or (attempt >= _ATTEMPTS and time.monotonic() > patience):
                break
        raise UnavailableError(self._why_not(reply))

    def _take(self, deadline: float | None) -> Worker:
        """Wait for a free lane and an idle worker that has finished starting."""
        give_up = time.monotonic() + START_SECONDS
        with self._changing:
            self._busy.pop(threading.get_ident(), None)
            while not self._closed:
                self._fill()
                self._workers.sort(key=lambda worker: not worker.ready())
                idle = [worker for worker in self._workers if worker not in self._busy.values()]
                if not idle or len(self._busy) >= self.lanes:
                    give_up = time.monotonic() + START_SECONDS
                elif idle[0].ready() or time.monotonic() > give_up:
                    self._busy[threading.get_ident()] = idle[0]
                    return idle[0]
                elif idle[0].suspended():
                    idle[0].kill()
                self._changing.wait(_remaining(0.01, deadline))
        raise OutOfTimeError

    def _why_not(self, reply: Reply) -> str:
        if reply.error and reply.error[0] == UnavailableError.__name__:
            return f"{self.service} cannot run here. {reply.error[1]}"
        cause = ": ".join(reply.error) if reply.error else reply.death or "it took too long"
        remedy = "Run `python -m trt_ut doctor` to see what is missing."
        if reply.death == "SIGKILL":
            remedy = "Something keeps killing it, most likely for want of memory: try a lower -j."
        return f"{self.service} did not start ({cause}). {remedy}\n{error_lines(reply.log)}".strip()

    def _still_works(self, worker: Worker, timeout: float) -> bool:
        """Repeat a survivor's start-up checks once: another Paddle build may leave a lock held."""
        if self._survivors_work and not worker.proven:
            again = worker.call("start", (), min(timeout, _PROOF_SECONDS))
            self._survivors_work = worker.proven = again.value == self._info
        return self._survivors_work

    def _worn_out(self, worker: Worker, reply: Reply) -> bool:
        if self._gpu:
            said = f"{reply.log} {reply.error} {getattr(reply.value, 'error', '')}"
            if worker.calls >= MAX_GPU_CALLS or _CUDA_ERROR.search(said):
                return True
        return worker.memory() > self._baseline + MAX_GROWTH_BYTES

    def _retire(self, worker: Worker, replace: bool = True) -> None:
        with self._changing:
            if worker in self._workers:
                self._workers.remove(worker)
                self._retired_cpu_seconds += worker.cpu_seconds()
            # A start holds up the card's builds, so spares grow in number only when they ran out.
            if replace and not any(each.ready() for each in self._workers):
                self._spares = min(self._spares + 1, self._max_spares)
        worker.stop()
        if replace:
            self._fill()

    def _fill(self) -> None:
        # Start-ups contend for the driver, so spares wait until the first worker is up.
        spares = self._spares if self._info else 0
        with self._changing:
            while not self._closed and len(self._workers) <= spares:
                self._add_worker()

    def _add_worker(self) -> None:
        self._workers.append(Worker(self._supervisor, self.service, self._environment))


def _remaining(seconds: float, deadline: float | None) -> float:
    if deadline is None:
        return seconds
    left = deadline - time.monotonic()
    if left <= 0:
        raise OutOfTimeError
    return min(seconds, left)

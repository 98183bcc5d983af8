"""The inside of a worker: start one service, then answer calls until the socket closes."""

from __future__ import annotations

import faulthandler
import os
import resource
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..backends.base import Backend, BackendInfo, DeclinedError, Job
from ..backends.reference import Reference
from ..backends.registry import backend_class
from ..cases.case import Arrays
from . import channel

REFERENCE, GPU_REFERENCE = "reference", "reference-gpu"


@dataclass
class Execution:
    """What a backend did with a job. The lists have an entry for each feed that ran."""

    built: bool = False
    outputs: list[Arrays] = field(default_factory=list)
    inputs_after: list[Arrays] = field(default_factory=list)
    reloaded: list[Arrays] = field(default_factory=list)
    blocked: dict[str, str] = field(default_factory=dict)
    nodes: tuple[int, int] | None = None
    declined: str | None = None
    excused: bool = False
    error: str | None = None


class _BackendService:
    def __init__(self, backend: Backend, enter: Callable[[str], None]) -> None:
        self._backend, self._enter = backend, enter

    def start(self) -> BackendInfo:
        return self._backend.start()

    def execute(self, job: Job) -> Execution:
        result = Execution()
        try:
            with tempfile.TemporaryDirectory() as folder:
                self._execute(job, Path(folder), result)
        except DeclinedError as refusal:
            result.declined, result.excused = str(refusal), refusal.excused
            result.nodes = refusal.nodes
        except Exception as error:
            result.error = f"{type(error).__name__}: {error}"
        return result

    def _execute(self, job: Job, folder: Path, result: Execution) -> None:
        self._enter("build")
        engine = self._backend.build(job, folder)
        result.built, result.blocked, result.nodes = True, engine.blocked, engine.nodes
        try:
            if not engine.runnable:
                return
            for index, feed in enumerate(job.case.feeds):
                self._enter(f"run {index}")
                result.outputs.append(engine.run(feed))
                result.inputs_after.append(engine.read_inputs())
            if engine.reload:
                self._enter("reload")
                run = engine.reload()
                result.reloaded = [run(feed) for feed in job.case.feeds]
        finally:
            engine.close()


def serve(connection: socket.socket, name: str) -> None:
    service: Any
    if name in (REFERENCE, GPU_REFERENCE):
        service = Reference(gpu=name == GPU_REFERENCE)
    else:
        backend = backend_class(name)()
        service = _BackendService(backend, lambda stage: channel.send(connection, ("stage", stage)))
    while True:
        method, arguments = channel.receive(connection)
        try:
            reply = ("value", getattr(service, method)(*arguments))
        except Exception as error:
            reply = ("error", (type(error).__name__, str(error)))
        channel.send(connection, reply)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are routine here
    faulthandler.disable()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # a parallel job has signals blocked
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2])
    except (EOFError, ConnectionError):
        os._exit(0)

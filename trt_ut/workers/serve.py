"""The inside of a worker: start one service, then answer calls until the socket closes."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import re
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from ..backends.base import Backend, BackendInfo, BlockedError, DeclinedError, Job
from ..backends.paddle.reference import Reference
from ..backends.registry import backend_class
from ..core.case import Arrays
from ..core.conversion import Conversion
from ..core.errors import UnavailableError, UsageError
from ..core.options import Options
from ..network.data import NetworkError, UnsupportedError
from .channel import receive, send
from .origins import find_origins, module_origin
from .process import Raised
from .survival import Survival, end_of_log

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
    unproven: str = ""
    eliminated: bool = False
    wears_out: bool = False
    lacking: str | None = None  # what this install would need in order to judge the job
    conversion: Conversion = field(default_factory=Conversion)


class _ReferenceService(Reference):
    def start(self) -> BackendInfo:
        info = super().start()
        return replace(info, origins=find_origins(info.versions))

    def apply(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        return function(*arguments)


class _BackendService:
    def __init__(self, name: str, connection: Connection) -> None:
        self._name, self._connection = name, connection
        self._survival = Survival(self._resume)

    @cached_property
    def _backend(self) -> Backend:
        try:
            return backend_class(self._name)()
        except UsageError as error:  # the base may lack a plug-in that this install has
            raise UnavailableError(f"Install its package there: {error}") from None

    def _enter(self, stage: str) -> None:
        send(self._connection, ("stage", stage))

    def _resume(self, survived: signal.Signals) -> NoReturn:
        _serve(self._connection, self, ("survived", survived.name))

    def start(self, options: Options) -> BackendInfo:
        survive, self._backend._scan_options = not options.no_crash_survival, options
        self._survival.harmless = self._backend._harmless_crash if survive else None
        info = self._backend.start()
        self._refusal = info.refusal
        # When malloc aborts on a corrupt heap, Paddle's handler waits for ever on malloc's lock.
        signal.signal(signal.SIGABRT, signal.SIG_DFL)
        origins = find_origins(info.versions, options.paddle_source)
        home = type(self._backend).__module__.partition(".")[0]
        if home != "trt_ut":  # a plug-in's own code may be what is under test
            origins[self._name] = module_origin(home)
        return replace(info, origins={**origins, **info.origins})

    def execute(self, job: Job, screen: bool = False, known: str = "") -> Execution | None:
        """None if the job's network has the digest `known`, so that there is nothing to judge."""
        result = Execution()
        self._backend._conversion = conversion = result.conversion
        try:
            # To make and remove a folder would be a fifth of a network's cost.
            with contextlib.nullcontext(".") if screen else tempfile.TemporaryDirectory() as folder:
                self._execute(job, Path(folder), result, screen, known)
        except DeclinedError as refusal:
            result.declined, result.excused = str(refusal), refusal.excused
            result.nodes = refusal.nodes
        except BlockedError as error:
            result.lacking = f"this machine cannot run it: {error}"
        except UnsupportedError as error:
            result.lacking = f"its network cannot be evaluated: it has {error}"
        except Exception as error:
            result.error = f"{type(error).__name__}: {error}"
            if isinstance(error, NetworkError):
                conversion.failing_layer = error.layer
        return None if known and known == conversion.digest else result

    def check_route(self, job: Job, feed: Arrays, expected: Arrays) -> None:
        assert self._backend._check_route
        self._backend._check_route(job, feed, expected)

    def _execute(self, job: Job, folder: Path, result: Execution, screen: bool, known: str) -> None:
        self._enter("build")
        with self._survival.armed():
            engine = (self._backend._screen if screen else self._backend.build)(job, folder)
        if known and known == result.conversion.digest:
            return
        result.built, result.blocked, result.nodes = True, engine.blocked, engine.nodes
        result.unproven, result.eliminated = engine.unproven, engine.eliminated
        result.wears_out = engine.wears_out
        try:
            # What a converter returns after a refusal is broken, and can fill the memory.
            if not engine.runnable or (self._refusal and re.search(self._refusal, end_of_log())):
                return
            for index, feed in enumerate(job.case.feeds):
                if not screen:  # else no feed can end the process, and `result` tells which failed
                    self._enter(f"run {index}")
                result.outputs.append(engine.run(feed))
                result.inputs_after.append(engine.read_inputs())
            if engine.reload:
                self._enter("reload")
                run = engine.reload()
                result.reloaded = [run(feed) for feed in job.case.feeds]
        finally:
            engine.close()


def _serve(connection: Connection, service: object, reply: Any = None) -> NoReturn:
    """Send `reply` to the call under way, if there is one, and answer the calls that follow."""
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            if reply:
                send(connection, reply)
            reply = arguments = None  # they may be large, and the next call may be far off
            method, arguments = receive(connection)
            try:
                reply = ("value", getattr(service, method)(*arguments))
            except Exception as error:
                reply = ("error", Raised.of(error))
    os._exit(0)


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are routine here
    faulthandler.disable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())  # a parallel process has signals blocked
    connection, name = Connection(int(sys.argv[1])), sys.argv[2]
    if name in (REFERENCE, GPU_REFERENCE):
        _serve(connection, _ReferenceService(gpu=name == GPU_REFERENCE))
    _serve(connection, _BackendService(name, connection))

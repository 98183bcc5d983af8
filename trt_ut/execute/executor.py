"""The workers of one process, and the way of a case through them."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from ..backends.base import BackendInfo
from ..backends.paddle.reference import NoCpuKernelError, OpProto, Prepared
from ..backends.registry import backend_class
from ..core import outcomes
from ..core.case import Case
from ..core.errors import UnavailableError, UsageError
from ..engine.options import Options
from ..workers.logs import first_error, headline
from ..workers.pool import OutOfTimeError, Pool
from ..workers.process import Supervisor
from ..workers.serve import GPU_REFERENCE, REFERENCE
from .classify import Check, Verdict, classify, skip_reason

NOT_TENSORRT = "TensorRT was not tested: this run compared native Paddle with {}."


class Lab:
    """Runs cases on the reference and on each backend. Workers start at once, and stay warm."""

    def __init__(
        self,
        backends: Sequence[str] = ("auto",),
        *,
        reference: str = "cpu",
        timeout: float = Options.timeout,
        spares: int = 1,
        max_spares: int = 4,
        lanes: int = 1,
        device: str | None = None,
    ) -> None:
        for name in backends:
            if name != "auto":
                backend_class(name)
        self._wanted, self._timeout, self._device = list(backends), timeout, device
        self._spares, self._max_spares, self._lanes = spares, max_spares, lanes
        self._supervisor = Supervisor()
        self._pools: dict[str, Pool] = {}
        self._starting = threading.Lock()
        self._halted = False
        self._gpu_reference_fault: str | None = None
        self._reference = GPU_REFERENCE if reference == "gpu" else REFERENCE
        for service in (self._reference, *backends):
            if service != "auto":
                self.pool(service)

    def __enter__(self) -> Lab:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def halt(self) -> None:
        """Kill the workers. Calls under way in other threads, and later ones, are out of time."""
        with self._starting:
            self._halted = True
        for pool in self._pools.values():
            pool.close()

    def close(self) -> None:
        self.halt()
        self._supervisor.close()

    def pool(self, service: str) -> Pool:
        with self._starting:
            if service not in self._pools:
                if self._halted:
                    raise OutOfTimeError
                self._pools[service] = self._start(service)
            return self._pools[service]

    def _start(self, service: str) -> Pool:
        if service in (REFERENCE, GPU_REFERENCE):
            gpu = service == GPU_REFERENCE
            return Pool(self._supervisor, service, gpu=gpu, device=self._device, max_spares=0)
        if not backend_class(service).needs_gpu:
            return Pool(self._supervisor, service)
        return Pool(
            self._supervisor,
            service,
            gpu=True,
            device=self._device,
            spares=self._spares,
            max_spares=self._max_spares,
            lanes=self._lanes,
        )

    @cached_property
    def backends(self) -> list[str]:
        """The backends' names, with `auto` resolved."""
        names = self._wanted
        if "auto" in names:
            with_trt = "paddle-built-with-tensorrt" in self.info(self._reference).versions
            chosen = "paddle-trt" if with_trt else "onnxruntime"
            names = [chosen if name == "auto" else name for name in names]
        for name in names:
            self.pool(name)
        return list(dict.fromkeys(names))

    @property
    def lanes(self) -> int:
        """How many cases a backend judges at once. One on the CPU, where a case costs little."""
        return max(self.pool(name).lanes for name in self.backends)

    def info(self, service: str) -> BackendInfo:
        return self.pool(service).info

    def versions(self, backend: str) -> dict[str, str]:
        return {**self.info(self._reference).versions, **self.info(backend).versions}

    def facts(self) -> dict[str, Any]:
        """The fields of `Results` that describe this machine."""
        infos = [self.info(name) for name in self.backends]
        notes = [note for info in infos for note in info.notes]
        if not any("tensorrt" in info.versions for info in infos):
            notes.insert(0, NOT_TENSORRT.format(" and ".join(self.backends)))
        return {
            "backends": self.backends,
            "versions": {k: v for name in self.backends for k, v in self.versions(name).items()},
            "gpu": next((info.gpu for info in infos if info.gpu), None),
            "notes": notes,
        }

    def describe(self, op: str) -> OpProto:
        reply = self.pool(self._reference).call("describe", op, timeout=self._timeout)
        if reply.value is None:
            raise UsageError(reply.error[1] if reply.error else f"Paddle died describing {op}")
        proto: OpProto = reply.value
        return proto

    def prepare(self, case: Case, *, magnitudes: bool = True) -> Prepared | Verdict:
        """Run the reference. A case that it cannot run gets its verdict here."""
        plain = replace(case, feeds=list(case.feeds))
        reply = self.pool(self._reference).call("prepare", plain, magnitudes, timeout=self._timeout)
        if reply.error and reply.error[0] == NoCpuKernelError.__name__:
            try:
                if self._gpu_reference_fault is None:
                    pool = self.pool(GPU_REFERENCE)
                    reply = pool.call("prepare", plain, magnitudes, timeout=self._timeout)
            except UnavailableError as error:
                self._gpu_reference_fault = str(error).split(". ")[1]
            if self._gpu_reference_fault and reply.error:
                reason = f"{reply.error[1]}. {self._gpu_reference_fault}"
                return Verdict(case, outcomes.BLOCKED, reason)
        if reply.value is not None:
            prepared: Prepared = reply.value
            return prepared
        if reply.error:
            return Verdict(case, outcomes.INVALID, headline(reply.error[1]))
        ending = f"died of {reply.death}" if reply.death else "hung"
        return Verdict(case, outcomes.INVALID, f"native Paddle {ending} {first_error(reply.log)}")

    def judge(
        self,
        case: Case,
        backend: str,
        prepared: Prepared | Verdict | None = None,
        deadline: float | None = None,
        check: Check | None = None,
    ) -> Verdict:
        pool = self.pool(backend)
        if reason := skip_reason(case, backend, pool.info):
            return Verdict(case, outcomes.SKIPPED, reason)
        prepared = prepared or self.prepare(case)
        if isinstance(prepared, Verdict):
            return replace(prepared)
        reply = pool.call("execute", prepared.job, timeout=self._timeout, deadline=deadline)
        return classify(prepared, reply, pool.info, self._timeout, check)

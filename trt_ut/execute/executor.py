"""The workers of one process, and the way of a case through them."""

from __future__ import annotations

import atexit
import itertools
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path

from ..backends.base import BackendInfo
from ..backends.paddle.legacy import NoCpuKernelError
from ..backends.paddle.pir.source import is_source
from ..backends.paddle.reference import OpProto, Prepared
from ..backends.registry import AUTO, automatic_backends, backend_class
from ..core.blocks import Followed
from ..core.case import Arrays, Case
from ..core.errors import UnavailableError, UsageError
from ..core.features import extent_of
from ..core.options import Options
from ..core.outcomes import VALUES, Outcome
from ..core.results import Base, Machine
from ..core.saved import ModelFiles, SavedModel
from ..core.verdict import Check, Verdict
from ..core.wiring import Tensor, Trace
from ..workers.environment import worker_environment
from ..workers.install import Install, base_install, this_install
from ..workers.logs import first_error, headline
from ..workers.machine import Share
from ..workers.origins import same_files
from ..workers.pool import HaltedError, Pool
from ..workers.process import Reply, Service, Supervisor
from ..workers.serve import GPU_REFERENCE, REFERENCE
from .classify import classify, skip_reason

NOT_TENSORRT = "TensorRT was not tested: this run compared native Paddle with {}."
_DIED_READING = "Paddle died of it, as of an op that it lacks. Use the Paddle that saved it."
CANNOT_RUN = (
    "native Paddle cannot run the model on these inputs: {}. Give others with --shape or --input."
)
REFERENCE_ONLY = Options(backend=())


def _of_base(options: Options, against: str, share: Share) -> tuple[Options, Share, Install]:
    """A source folder runs on this install's Python."""
    share = replace(share, lanes=1)
    if is_source(Path(against)):
        return replace(options, paddle_source=against), share, replace(this_install(), base=True)
    return replace(options, paddle_source=None), share, base_install(against)


class Executor:
    """Runs cases on the reference and on each backend. Workers start at once, and stay warm."""

    def __init__(
        self,
        options: Options = REFERENCE_ONLY,
        share: Share | None = None,
        install: Install | None = None,
        reference: Pool | None = None,
    ) -> None:
        """`reference` is another executor's, if both have the same Paddle."""
        named = [name for name in options.backend if name != AUTO]
        for name in named:
            backend_class(name)
        self._options, self._share = options, share or Share()
        self._install = install or this_install()
        self._supervisor = Supervisor()
        self._pools: dict[str, Pool] = {}
        self._starting = threading.Lock()
        self._gpu_reference_fault: str | None = None
        self._reference = GPU_REFERENCE if options.reference == "gpu" else REFERENCE
        self._halted = False
        if reference:
            self._pools[self._reference] = reference
        for service in (self._reference, *named):
            self.pool(service)
        #: The workers of the install that this one is set against.
        self.base: Executor | None = None
        #: Whether the base is a source folder, and so has this install's Paddle and TensorRT.
        self.only_converters_differ = bool(options.against and is_source(Path(options.against)))
        if options.against and not install:
            shared = self.pool(self._reference) if self.only_converters_differ else None
            self.base = Executor(*_of_base(options, options.against, self._share), shared)

    def __enter__(self) -> Executor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def halt(self) -> None:
        """From any thread: kill the workers. Calls under way and later ones raise `HaltedError`."""
        with self._starting:
            self._halted = True
        for pool in self._pools.values():
            pool.close()
        if self.base:
            self.base.halt()

    def close(self) -> None:
        self.halt()
        self._supervisor.close()
        if self.base:
            self.base.close()

    def pool(self, service: str) -> Pool:
        with self._starting:
            if service not in self._pools:
                if self._halted:
                    raise HaltedError
                self._pools[service] = self._start(service)
            return self._pools[service]

    def _start(self, name: str) -> Pool:
        arguments: tuple[Options, ...] = ()
        if name in (REFERENCE, GPU_REFERENCE):
            gpu, share = name == GPU_REFERENCE, Share(self._share.device, max_spares=0)
        else:
            gpu, arguments = backend_class(name).needs_gpu, (self._options,)
            share = self._share if gpu else Share()  # on the CPU, a case costs little
        install, scratch = self._install, self._supervisor.scratch
        environment = worker_environment(install, scratch, gpu=gpu, device=share.device)
        return Pool(self._supervisor, Service(name, install, environment, gpu, arguments), share)

    @cached_property
    def backends(self) -> list[str]:
        """The backends' names, with `auto` resolved."""
        names = []
        for name in self._options.backend:
            if name == AUTO:
                names += automatic_backends(self.info(self._reference).versions, self._options)
            else:
                names.append(name)
        for executor, name in itertools.product(filter(None, (self, self.base)), names):
            executor.pool(name)
        return list(dict.fromkeys(names))

    @property
    def lanes(self) -> int:
        return max(self.pool(name).lanes for name in self.backends)

    def widen(self, lanes: int) -> None:
        """Let this many threads judge cases at once, each with workers of its own."""
        for executor in filter(None, (self, self.base)):
            for name in (self._reference, *self.backends):
                executor.pool(name).lanes = lanes

    def info(self, service: str) -> BackendInfo:
        return self.pool(service).info

    def versions(self, *backends: str) -> dict[str, str]:
        infos = map(self.info, (self._reference, *backends))
        return {name: version for info in infos for name, version in info.versions.items()}

    def origins(self, *backends: str) -> dict[str, str]:
        infos = map(self.info, (self._reference, *backends))
        return {name: origin for info in infos for name, origin in info.origins.items()}

    @cached_property
    def _described_base(self) -> Base | None:
        if not (base := self.base):
            return None
        same = [
            name
            for name in self.backends
            if self.info(name).versions == base.info(name).versions
            and same_files(self.origins(name), base.origins(name))
        ]
        against, names = self._options.against or "", self.backends
        return Base(against, base.versions(*names), base.origins(*names), same)

    def machine(self) -> Machine:
        infos = [self.info(name) for name in self.backends]
        notes = [note for info in infos for note in info.notes]
        if not any("tensorrt" in info.versions for info in infos):
            notes.insert(0, NOT_TENSORRT.format(" and ".join(self.backends)))
        return Machine(
            backends=self.backends,
            versions=self.versions(*self.backends),
            gpu=next((info.gpu for info in infos if info.gpu), None),
            notes=notes,
            origins=self.origins(*self.backends),
            base=self._described_base,
            converters={key: each for info in infos for key, each in info.converters.items()},
        )

    def describe(self, op: str) -> OpProto:
        reply = self.pool(self._reference).call("describe", op, timeout=self._options.timeout)
        if reply.value is None:
            raise UsageError(reply.error.message if reply.error else f"Paddle died describing {op}")
        proto: OpProto = reply.value
        return proto

    def read_model(self, files: ModelFiles) -> SavedModel:
        reply = self.pool(REFERENCE).call("read_model", files, timeout=self._options.timeout)
        if reply.value is None:
            if reply.error and reply.error.kind is UsageError:
                raise UsageError(reply.error.message)
            cause = reply.error.message if reply.error else _DIED_READING
            raise UsageError(f"{files.program}: {cause}")
        model: SavedModel = reply.value
        return model

    def follow(self, model: SavedModel, feeds: Sequence[Arrays], *, pir: bool) -> Followed:
        """Run a model that has control flow."""
        timeout = self._options.timeout
        reply = self.pool(REFERENCE).call("follow", model, feeds, pir, timeout=timeout)
        if isinstance(reply.value, Followed):
            return reply.value
        if reply.error and reply.error.kind is UsageError:
            raise UsageError(reply.error.message)
        raise UsageError(CANNOT_RUN.format(_rejection(reply)))

    def prepare(self, case: Case, *, magnitudes: bool = True, quick: bool = False) -> Prepared:
        """Run the reference.

        `quick` gives a part of the allowance, with which most cases pass. Of a small case, whose
        full allowance costs little, that part has no magnitudes.
        """
        if quick:
            magnitudes = case.precision == "fp32" and extent_of(case) == "large"
        plain, timeout = replace(case, feeds=list(case.feeds)), self._options.timeout
        reply = self.pool(self._reference).call(
            "prepare", plain, magnitudes, quick, timeout=timeout
        )
        if reply.error and reply.error.kind is NoCpuKernelError:
            try:
                if self._gpu_reference_fault is None:
                    pool = self.pool(GPU_REFERENCE)
                    reply = pool.call("prepare", plain, magnitudes, quick, timeout=timeout)
            except UnavailableError as error:
                self._gpu_reference_fault = str(error).split(". ")[1]
            if self._gpu_reference_fault and reply.error:
                reason = f"{reply.error.message}. {self._gpu_reference_fault}"
                return Prepared(case, outcome=Outcome.BLOCKED, detail=reason)
        if isinstance(reply.value, Prepared):
            case.trace.update(reply.value.trace)
            return replace(reply.value, case=case, sized=magnitudes and not quick)
        if reply.error and reply.error.kind is MemoryError:
            return Prepared(case, outcome=Outcome.BLOCKED, detail="this machine ran out of memory")
        return Prepared(case, outcome=Outcome.INVALID, detail=_rejection(reply))

    def trace(self, case: Case, wanted: Collection[Tensor] | None = None) -> Trace | None:
        """By default, of every tensor that is read or fetched. None if Paddle rejects the case."""
        plain, timeout = replace(case, feeds=list(case.feeds)), self._options.timeout
        trace: Trace | None = (
            self.pool(REFERENCE).call("trace", plain, wanted, timeout=timeout).value
        )
        return trace

    def shapes(self, case: Case) -> list[Mapping[str, Sequence[int]]]:
        """Of each op's results, as Paddle knows them before a run. Empty if it rejects the case."""
        plain, timeout = replace(case, feeds=list(case.feeds)), self._options.timeout
        return self.pool(REFERENCE).call("shapes", plain, timeout=timeout).value or []

    def judge(
        self,
        case: Case,
        backend: str,
        prepared: Prepared | None = None,
        *,
        check: Check | None = None,
        timeout: float | None = None,
        fresh: bool = False,
        screen: bool = False,
        like: Verdict | None = None,
    ) -> Verdict:
        """`timeout` may shorten the usual one. `fresh` asks for a worker that has run nothing.

        `screen` judges the network. If that is the one of `like`, so is the verdict.
        """
        pool, kind = self.pool(backend), backend_class(backend)
        screen = screen or not kind._builds
        if reason := skip_reason(case, backend, pool.info):
            return Verdict(case, Outcome.SKIPPED, reason)
        prepared = prepared or self.prepare(case, quick=screen)
        if not (job := prepared.job):
            return Verdict(case, prepared.outcome, prepared.detail)
        timeout = min(self._options.timeout, timeout or self._options.timeout)
        known = like.conversion.digest if like else ""
        reply = pool.call("execute", job, screen, known, timeout=timeout, fresh=fresh)
        if like and not (reply.value or reply.error or reply.lost):
            return replace(like)
        judged = partial(classify, info=pool.info, timeout=timeout, check=check, screened=screen)
        verdict = judged(prepared, reply)
        # The allowance doubles the reference's work, and few networks need it in order to pass.
        if screen and not prepared.sized:
            verdict.used = 0
            if any(each.kind == VALUES for each in verdict.differences):
                if not (prepared := self.prepare(case)).job:
                    return Verdict(case, prepared.outcome, prepared.detail)
                verdict = judged(prepared, reply)
        if verdict.failed and kind._check_route and reply.value:
            feed, expected = job.case.feeds[verdict.feed], prepared.expected[verdict.feed]
            earlier = pool.call("check_route", job, feed, expected, timeout=timeout)
            if earlier.error:
                return judged(prepared, replace(earlier, stage="build"))
        return verdict


def _rejection(reply: Reply) -> str:
    ending = f"died of {reply.death}" if reply.death else "hung"
    lost = f"native Paddle {ending} {first_error(reply.log)}"
    return headline(reply.error.message) if reply.error else lost


@cache
def drawing_reference() -> Executor:
    """For targets that need Paddle in order to draw. It lasts as long as this process."""
    executor = Executor()
    atexit.register(executor.close)
    return executor

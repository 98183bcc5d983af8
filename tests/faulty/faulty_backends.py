"""Backends in NumPy that go wrong on purpose.

In `Faulty`, the scale op's `bias` chooses the fault, so that a test can put any fault in any case.
FAULTY_SWAPS maps faults to others, which makes one install differ from another.
"""

import ctypes
import hashlib
import json
import os
import random
import runpy
import signal
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from trt_ut import Backend, BackendInfo, DeclinedError, Engine
from trt_ut.backends.paddle.model import widen
from trt_ut.backends.paddle.pir.reach import ConverterReach
from trt_ut.backends.paddle.pir.source import PACKAGE, digest
from trt_ut.backends.paddle.predictor import Clones, native_predictor
from trt_ut.backends.paddle.trt import CANARY, PaddleTrt
from trt_ut.backends.screening import evaluated, tensorrt_rtx
from trt_ut.core.case import PRECISIONS, USAGES
from trt_ut.network.data import NetworkError, UnsupportedError
from trt_ut.network.logger import logger
from trt_ut.network.read import read
from trt_ut.network.rtx import as_tensorrt_8

FAULTS = [
    "none", "segfault", "abort", "hang", "build", "run", "values", "shape", "dtype", "reload",
    "decline", "block", "overwrite", "once", "slow", "hang-later", "failed-build",
    "failed-build-locked", "segfault-later", "no-library", "stale", "at-times", "corrupt", "heap",
    "nan", "nan-at-first-sight", "first-feed", "slightly", "then-nan", "then-shape", "wordy",
    "traced",
]  # fmt: skip

# What Paddle 2.6.2 wrote as a plugin crashed, in a worker that had outlived two failed builds.
SURVIVOR_CRASH = Path(__file__).parents[1] / "data" / "survivor-crash.txt"
WORDY = (
    "[ONNXRuntimeError] : 1 : FAIL : Non-zero status code returned while running Mul node. "
    f"Name:'Mul.0' Status Message: /src/ops.h:583 void Append({'int64_t, ' * 80}) "
    "axis == 1 was false. It cannot broadcast 2 by 4"
)


def bias(fault):
    return float(FAULTS.index(fault))


class Cumsum(Backend):
    """Ignores `exclusive` and as a rule `reverse`, and is wrong for every input of rank 1."""

    def start(self):
        return BackendInfo({"faulty": "1.0"}, device_inputs=True, usages=tuple(USAGES))

    def build(self, job, folder):
        def run(feed):
            (x,) = feed.values()
            axis = job.case.attrs["axis"]
            flipped = axis if "FAULTY_REVERSES" in os.environ and job.case.attrs["reverse"] else ()
            sums = np.flip(np.cumsum(np.flip(x, flipped), axis, x.dtype), flipped)
            return {"out": sums + (x.ndim == 1)}

        return Engine(run)


class Faulty(Backend):
    _harmless_crash = (signal.SIGSEGV, "no network was built")
    locked = used = False
    chance = random.Random(0)

    def start(self):
        time.sleep(3600 * self.locked)
        version = os.environ.get("FAULTY_VERSION", "1.0")
        if os.environ.get("FAULTY_STUCK_HANDLERS"):
            libc = ctypes.CDLL(None)
            for number in (signal.SIGSEGV, signal.SIGABRT):
                libc.signal(number, libc.pause)
        info = BackendInfo({"faulty": version}, device_inputs=True, machine_fault=r"no lib\w+")
        return replace(info, usages=tuple(USAGES))

    def build(self, job, folder):
        case = job.case
        fault = FAULTS[int(case.attrs["bias"])]
        fault = json.loads(os.environ.get("FAULTY_SWAPS", "{}")).get(fault, fault)
        if fault == "at-times":
            fault = self.chance.choice(["none", "values"])
        if fault == "corrupt":
            fault = self.chance.choice(["values", "shape", "dtype"])
        if fault == "stale" and self.used:
            fault = "values"
        self.used = True
        if fault == "segfault":
            print("E0101 00:00:00.0 1 helper.h:1] Error Code 4: bad layer", file=sys.stderr)
            os.kill(os.getpid(), signal.SIGSEGV)
        if fault in ("failed-build", "failed-build-locked", "segfault-later"):
            self.locked = fault == "failed-build-locked"
            print("E0101 00:00:00.0 1 helper.h:1] no network was built", file=sys.stderr)
            if fault == "segfault-later":
                print("trying something else", file=sys.stderr)
            ctypes.string_at(8, 1)
        if fault == "build":
            raise RuntimeError("(InvalidArgument) cannot build this")
        if fault == "decline":
            raise DeclinedError("scale was left to Paddle")
        if fault == "once":
            marker = Path(os.environ["FAULTY_MARKER"])
            fault = "none" if marker.exists() else "values"
            marker.touch()
        if fault == "hang-later":
            marker = Path(os.environ["FAULTY_MARKER"])
            fault = "hang" if marker.exists() else "none"
            (marker.with_suffix(".hanging") if marker.exists() else marker).touch()
        time.sleep({"hang": 3600, "slow": 0.3}.get(fault, 0))
        inputs = {}

        def run(feed, fault=fault):
            if fault == "no-library":
                print("there is no libfaulty here", file=sys.stderr)
            if fault == "heap":
                print("free(): invalid next size (fast)", file=sys.stderr)
            if fault in ("abort", "no-library", "heap"):
                os.abort()
            if fault == "traced":
                print(SURVIVOR_CRASH.read_text(), file=sys.stderr)
                os.kill(os.getpid(), signal.SIGFPE)
            if fault == "run":
                raise ValueError("cannot run this")
            if fault == "wordy":
                raise ValueError(WORDY)
            (x,) = feed.values()
            if fault == "nan-at-first-sight":
                seen = Path(os.environ["FAULTY_SEEN"], hashlib.sha256(x.tobytes()).hexdigest())
                fault = "none" if seen.exists() else "nan"
                seen.touch()
            if fault == "first-feed":
                fault = "values" if feed is case.feeds[0] else "none"
            if fault.startswith("then-"):
                fault = "values" if feed is case.feeds[0] else fault.removeprefix("then-")
            inputs.update(
                {name: feed[name] + (fault == "overwrite") for name in case.device_inputs}
            )
            y = x.astype(np.float32)
            y = np.asarray(y * case.attrs["scale"] + case.attrs["bias"], x.dtype)
            wrong = {"values": y + 1, "block": y + 1, "shape": y[None], "dtype": y.astype("int32")}
            wrong |= {"nan": y * np.nan, "slightly": y * 1.0001}
            return {case.outputs[0]: np.asarray(wrong.get(fault, y))}

        return Engine(
            run,
            reload=lambda: lambda feed: run(feed, "values" if fault == "reload" else fault),
            read_inputs=lambda: dict(inputs),
            blocked=dict.fromkeys(case.outputs, "no kernels here") if fault == "block" else {},
        )


class FaultySource(Faulty):
    """Takes --paddle-source as pir-trt does, and counts what its converter `adding` reaches."""

    def start(self):
        package = Path(self._scan_options.paddle_source, PACKAGE)
        self._reach = ConverterReach(package)
        self._converters = runpy.run_path(str(package.resolve() / "impls/math.py"))
        return BackendInfo({"converters": digest(package)}, converters=self._reach.converters())

    def build(self, job, folder):
        with self._reach.measuring():
            self._converters["adding"](job.case.op)
        self._conversion.reached = self._reach.take()
        return super().build(job, folder)


class FaultyNetwork(Backend):
    """A test's own converter of scale, on TensorRT-RTX's networks, with an engine in NumPy.

    FAULTY_ENGINE may be "forgiving", which is right whatever the network, or "wrong" at rank 3.
    """

    _screens = True

    def start(self):
        self._trt, options = as_tensorrt_8(tensorrt_rtx()), self._scan_options
        self._builder = self._trt.Builder(logger(self._trt))
        self._reach = ConverterReach(package := Path(options.paddle_source, PACKAGE))
        self._convert = runpy.run_path(str(package / "impls/math.py"))["scale_converter"]
        return BackendInfo(
            {"converters": digest(package)},
            precisions=("fp32",),
            refused_dtypes=("float64",),
            converters=self._reach.converters(options.against and Path(options.against, PACKAGE)),
        )

    def _screen(self, job, folder):
        trt, case, noted = self._trt, job.case, self._conversion
        network = self._builder.create_network(0)
        x = network.add_input("x", trt.float32, case.input_shapes["x"])
        try:
            with self._reach.measuring(lambda: network.num_layers):
                out = self._convert(trt, network, case.attrs, x)
        except Exception as error:
            noted.raised = self._reach.calls_of(error)
            raise
        finally:
            noted.reached, noted.converter = self._reach.take(), self._reach.converter(())
        out.name = case.outputs[0]
        network.mark_output(out)
        return Engine(evaluated(read(trt, network, stacks=self._reach.stacks), noted))

    def build(self, job, folder):
        fault, case = os.environ.get("FAULTY_ENGINE"), job.case
        with open(os.environ["FAULTY_LOG"], "a") as log:
            print(case.fingerprint, file=log)
        right = native_predictor(case, job.single, gpu=False).run
        if fault == "forgiving":
            return Engine(right)
        try:
            run = self._screen(job, folder).run
            run(case.feeds[0])
        except UnsupportedError:
            run = right
        except NetworkError:
            raise RuntimeError("the builder refuses it") from None
        off = np.float32(fault == "wrong" and case.input("X").rank == 3)
        return Engine(lambda feed: {name: a + off for name, a in run(feed).items()})


class FaultyNetworkAlone(FaultyNetwork):
    _builds = False
    _shares_bugs_of = ("faulty-network",)


class FaultyGpu(Faulty):
    """Is given lanes and spares as a GPU backend is, and logs when each build ran."""

    needs_gpu = True

    def start(self):
        return replace(super().start(), blocked_dtypes={"float64": "no casts here"})

    def build(self, job, folder):
        start = time.time()
        engine = super().build(job, folder)
        with open(os.environ["FAULTY_LOG"], "a") as log:
            print(start, time.time(), file=log)
        return engine


class FaultyUsages(Backend):
    """Native Paddle in every usage. A scale with a bias is off by 100 in all but the plain one.

    The clones of a relu wear its worker out.
    """

    def start(self):
        return BackendInfo({}, precisions=PRECISIONS, usages=tuple(USAGES))

    def build(self, job, folder):
        case = replace(job.case, feeds=[*map(widen, job.case.feeds)])
        clones = case.usage == "clones"
        predictor = native_predictor(case, job.single, gpu=False)
        runner = Clones(predictor, case) if clones else predictor
        error = 100 * bool(case.usage != "plain" and case.attrs.get("bias"))

        def run(feed):
            outputs = runner.run(widen(feed)).items()
            return {name: np.asarray(a + error, job.output_dtypes[name]) for name, a in outputs}

        return Engine(run, wears_out=clones and case.op.type == "relu")


class FaultyTrt(PaddleTrt):
    """The real Paddle-TRT, with every output off by one where FAULTY_SWAPS is set."""

    def build(self, job, folder):
        engine = super().build(job, folder)
        if not os.environ.get("FAULTY_SWAPS") or job.case is CANARY:
            return engine
        return replace(engine, run=lambda feed: {k: a + 1 for k, a in engine.run(feed).items()})

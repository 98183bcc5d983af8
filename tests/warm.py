"""Workers for the tests to share, since most of a short run is their imports.

No option of a run, and no variable of the faulty backends, changes what these answer.
"""

import atexit
import functools
from pathlib import Path
from unittest import mock

from trt_ut.execute.executor import Executor
from trt_ut.workers.install import this_install
from trt_ut.workers.pool import HaltedError
from trt_ut.workers.serve import REFERENCE

FAULTY = Path(__file__).with_name("faulty")
_INSTALL = this_install()  # before any test has changed the environment
_BACKENDS = ("onnxruntime", "onnx-network", "paddle-passes")
_start_own = Executor._start


@functools.cache
def _owner():
    owner = Executor(install=_INSTALL)
    atexit.register(owner.close)
    return owner


class _Borrowed:
    """A pool that is closed for its borrower alone."""

    def __init__(self, pool):
        self._pool, self._closed = pool, False

    def __getattr__(self, name):
        return getattr(self._pool, name)

    def call(self, *arguments, **keywords):
        if self._closed:
            raise HaltedError
        return self._pool.call(*arguments, **keywords)

    def close(self):
        self._closed = True


def _can_borrow(executor, name):
    install = executor._install
    if install.base:  # `helpers.other_install` has this Paddle
        return name == REFERENCE and Path(install.python).name == "base-python"
    packages = install.variables.get("PYTHONPATH", str(FAULTY))
    plain = packages == str(FAULTY) and not executor._options.no_crash_survival
    return install is not _INSTALL and (name == REFERENCE or (plain and name in _BACKENDS))


def _start(executor, name):
    if not _can_borrow(executor, name):
        return _start_own(executor, name)
    return _Borrowed(_owner().pool(name))


def shared_workers():
    """Within this context, a new executor borrows them."""
    return mock.patch.object(Executor, "_start", _start)

"""One reference worker for the tests to share, since most of a short run is its import of Paddle.

No option of a run, and no variable of the faulty backends, changes what it answers.
"""

import atexit
import functools
from unittest import mock

from trt_ut.execute.executor import Executor
from trt_ut.workers.install import this_install
from trt_ut.workers.pool import HaltedError
from trt_ut.workers.serve import REFERENCE

_INSTALL = this_install()  # before any test has changed the environment
_start_own = Executor._start


@functools.cache
def _pool():
    owner = Executor(install=_INSTALL)
    atexit.register(owner.close)
    return owner.pool(REFERENCE)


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


def _start(executor, name):
    if name != REFERENCE or executor._install.base or executor._install is _INSTALL:
        return _start_own(executor, name)
    return _Borrowed(_pool())


def shared_reference():
    """Within this context, a new executor borrows the worker. A base install starts its own."""
    return mock.patch.object(Executor, "_start", _start)

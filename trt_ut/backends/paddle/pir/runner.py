"""Native Paddle on PIR programs, on the CPU."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np

from ....core.case import Arrays
from ....core.program import Array
from ..limits import trim_heap
from ..model import paddle
from ..steps import child_scope

_KEPT = 8  # executors, each of which holds threads and its last inputs
_KEPT_BYTES = 4 << 20  # of those inputs


class Runner(contextlib.ExitStack):
    """It keeps a program's executor, since to make one costs as much as ten small runs."""

    def __init__(self) -> None:
        super().__init__()
        self._executors: dict[Any, tuple[Any, Any]] = {}
        self._held: dict[Any, int] = {}

    def run(self, program: Any, feed: Arrays) -> list[Array]:
        """What the program fetches."""
        if program not in self._executors:
            self._start(program)
        scope, executor = self._executors[program]
        self._held[program] = sum(array.nbytes for array in feed.values())
        for name, array in feed.items():
            scope.var(name).get_tensor().set(np.asarray(array, order="C"), paddle.CPUPlace())
        return [np.array(tensor) for tensor in executor.run(list(feed), False)._move_to_list()]

    def _start(self, program: Any) -> None:
        large = sum(self._held.values()) > _KEPT_BYTES
        if large or len(self._executors) == _KEPT:
            self.close()
            self._held.clear()
        if large:
            trim_heap()
        if not self._executors:
            self.enter_context(paddle.pir_utils.IrGuard())
            self._scope = self.enter_context(child_scope())
            self.callback(self._executors.clear)  # before their scopes are freed
        core, scope = paddle.base.core, self._scope.new_scope()
        (place := core.Place()).set_place(paddle.CPUPlace())
        plan = core.Plan([core.Job("default")], {"default": program})
        self._executors[program] = scope, core.StandaloneExecutor(place, plan, scope)

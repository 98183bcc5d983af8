"""Messages to and from a worker. A model's tensors cross as they lie in memory, with no copy."""

from __future__ import annotations

import io
import os
import pickle
import time
from functools import lru_cache
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from ..backends.paddle.limits import trim_heap
from ..core.program import Array
from ..core.saved import page_out

_LARGE_BYTES = 1 << 16


def send(connection: Connection, message: object) -> None:
    buffers, text = list[pickle.PickleBuffer](), io.BytesIO()
    pickler = pickle.Pickler(text, 5, buffer_callback=buffers.append)
    pickler.dispatch_table = {np.ndarray: _reduced}
    pickler.dump(message)
    connection.send(([len(each.raw()) for each in buffers], text.getvalue()))
    for rest in (each.raw() for each in buffers):
        while rest:
            rest = rest[os.write(connection.fileno(), rest) :]


def receive(connection: Connection) -> Any:
    _give_back(int(time.monotonic()))
    sizes, text = connection.recv()
    buffers = [np.empty(size, np.uint8).data for size in sizes]
    for rest in buffers:
        while rest:
            if not (count := os.readv(connection.fileno(), [rest])):
                raise EOFError
            rest = rest[count:]
    return pickle.loads(text, buffers=buffers)


@lru_cache(1)
def _give_back(second: int) -> None:
    """Once a second. While a process waits, another needs the memory that this one has freed."""
    page_out()
    trim_heap()


def _reduced(array: Array) -> Any:
    """NumPy's own way names a function that a worker's older NumPy may lack."""
    if array.nbytes < _LARGE_BYTES or array.dtype.kind not in "biuf":
        return array.__reduce__()
    data = pickle.PickleBuffer(np.require(array, requirements=["C", "W"]).data)
    return np.ndarray, (array.shape, array.dtype.str, data)

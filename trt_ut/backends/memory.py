"""A limit on a worker's memory, for the time of one step."""

from __future__ import annotations

import contextlib
import resource
from collections.abc import Iterator

import psutil


@contextlib.contextmanager
def growing_at_most(size: int) -> Iterator[bool]:
    """Past it, an allocation fails at once. Gives whether this limit is tighter than the user's."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    room = psutil.Process().memory_info().data + size
    tightened = before[0] == resource.RLIM_INFINITY or room < before[0]
    resource.setrlimit(resource.RLIMIT_DATA, (room if tightened else before[0], before[1]))
    try:
        yield tightened
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)

"""Keeping what a case computes within the size limit."""

from __future__ import annotations

import contextlib
import ctypes
import math
import resource
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.blocks import every_op, has_flow
from ...core.case import Arrays, Case
from ...core.schema import MAX_ELEMENTS, FieldError, check_size
from .model import inferred
from .predictor import Predictor

_MAX_OUTPUT_ELEMENTS = 4 * MAX_ELEMENTS  # of all feeds together
_WIDEST_ELEMENT = 8
_SPARE_TENSORS = 7  # a backend takes several steps for one op
_UNFOLDED_COPIES = 256  # a convolution may copy its input for each element of its window


def check_inferred_sizes(case: Case) -> None:
    """At the profile's largest shapes. A size that follows an input's values is not known yet."""
    largest = {name: span.max for name, span in case.ranges.items()}
    try:
        ops = inferred(replace(case, declared_shapes=largest))
    except (ValueError, RuntimeError, IndexError, NotImplementedError):
        return  # the inputs' largest shapes need not fit each other
    check_shapes(
        {name: [abs(size) for size in shape] for op in ops for name, shape in op.shapes.items()}
    )


def run_within_limit(case: Case, predictor: Predictor, feeds: Sequence[Arrays]) -> list[Arrays]:
    computed = [name for op in case.ops for name in op.output_names]
    outputs: list[Arrays] = []
    total = 0
    for feed in feeds:
        with room_for(len(computed) + 1):
            predictor.execute(feed)
        check_shapes(predictor.shapes(computed))
        outputs.append(predictor.outputs())
        if (total := total + sum(a.size for a in outputs[-1].values())) > _MAX_OUTPUT_ELEMENTS:
            raise FieldError("feeds", "their outputs together are over the limit of 2^28 elements")
    return outputs


def trim_heap() -> None:
    """The C library keeps freed memory, and after a model's tensors that is most of a process's."""
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)


def check_shapes(shapes: Mapping[str, Sequence[int]]) -> None:
    for name, shape in shapes.items():
        if math.prod(shape):
            check_size(tuple(shape), f"the computed tensor {name!r}")


@contextlib.contextmanager
def room_for(tensors: int) -> Iterator[None]:
    """For the reference, where a want of memory means that the case is too large."""
    with _memory_limit(tensors) as tightened:
        try:
            yield
        except Exception as error:
            if not isinstance(error, MemoryError) and "alloc" not in str(error).lower():
                raise
            if not tightened:
                raise MemoryError from None
            raise FieldError(
                "ops", "what they compute is over the limit of 2^26 elements"
            ) from None


def run_with_room(case: Case, run: Callable[[Arrays], Arrays], feed: Arrays) -> Arrays:
    """For a backend, which a wrong bound can make count to 2^31 in a case of four elements."""
    ops = case.ops
    if has_flow(case.ops):  # so that a script need not copy the classes of control flow
        ops = [*every_op(ops)]
    computed = sum(len(op.output_names) for op in ops)
    unfolded = _UNFOLDED_COPIES * sum(array.size for array in feed.values()) // MAX_ELEMENTS
    with _memory_limit(computed + unfolded + _SPARE_TENSORS):
        return run(feed)


@contextlib.contextmanager
def _memory_limit(tensors: int) -> Iterator[bool]:
    """Past room for so many of the largest tensors, an allocation fails at once.

    Yields false if the process's own limit is lower already.
    """
    before = resource.getrlimit(resource.RLIMIT_DATA)
    pages = int(Path("/proc/self/statm").read_text().split()[5])  # a script cannot count on psutil
    room = pages * resource.getpagesize() + tensors * MAX_ELEMENTS * _WIDEST_ELEMENT
    tightened = before[0] == resource.RLIM_INFINITY or room < before[0]
    resource.setrlimit(resource.RLIMIT_DATA, (room if tightened else before[0], before[1]))
    try:
        yield tightened
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)

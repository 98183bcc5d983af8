"""Declaring known bugs in Paddle-TRT."""

from collections.abc import Callable

import trt_ut as t


def trt_bug(name: str, outcome: str, when: Callable[[t.Case], object], cause: str) -> t.KnownBug:
    """An entry whose pinned case is `known/<name>.json`."""
    return t.KnownBug(
        backend="paddle-trt",
        versions={"paddle": "<3"},
        outcome=outcome,
        when=when,
        cause=cause,
        case=f"known/{name}.json",
    )

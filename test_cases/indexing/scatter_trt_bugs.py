"""Paddle-TRT's known bugs in scatter and scatter_nd_add, which run in the generic plugin."""

import trt_ut as t

from ..bugs import trt_bugs
from ..causes import PLUGIN_INTEGERS


def integer_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-integers",
        PLUGIN_INTEGERS,
        {"crash": lambda case: case.dynamic and case.input("X").dtype.startswith("int")},
    )

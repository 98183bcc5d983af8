"""What the comparisons share, and what the logical and bitwise ops share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import trt_ut as t

from ..elementwise.binary import BinaryTest
from ..elementwise.operands import Recipe
from ..unary.pointwise import NARROW, NUMBERS, WIDE

TRUTHS = ("bool",) * 120 + ("float32", "int32") * 2 + WIDE
BITS = ("bool",) * 100 + ("int32",) * 3 + ("int64",)


def often_tied(feed: t.Feed) -> Any:
    """A third of the values come from a few neighbours, so that a weight ties with inputs too."""
    values = t.Values()(feed)
    if feed.dtype == "bool":
        return values
    # Float32 cannot tell neighbours apart from 2^24 on.
    past_float = feed.kind == "large" and feed.dtype in ("int32", "int64")
    few = feed.rng.integers(0, 2, values.shape) + (1 << 24 if past_float else 0)
    return np.where(feed.rng.random(values.shape) < 1 / 3, few, values)


class CompareTest(BinaryTest):
    non_finite_cases = True
    dtypes: Sequence[str] = (*NUMBERS, "bool", "bool", "bool")
    rare_dtypes = NARROW
    infers_from_last_dims = True
    no_effect: Mapping[str, str] = {"force_cpu": "It only says where the result is kept."}

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        return often_tied, often_tied

    def extra_attributes(self, draw: t.Draw) -> dict[str, Any]:
        return {"force_cpu": draw.flag(10)}


class LogicalTest(BinaryTest):
    non_finite_cases = True
    dtypes = TRUTHS
    rare_dtypes = ("int8",)
    has_axis = False


class BitwiseTest(BinaryTest):
    dtypes = BITS
    rare_dtypes = NARROW
    has_axis = False

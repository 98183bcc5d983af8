from typing import Any

from hypothesis import assume

import trt_ut as t

from ..bugs import export_bugs
from ..dtypes import CODES
from .exported import (
    REDUCE_SUM_PARSER_BUGS,
    REDUCE_SUM_SCALAR_INPUT,
    reduced_axes,
    scalar_result_bugs,
)
from .reduce import ReduceTest
from .sum_trt_bugs import REDUCE_SUM_BUGS


def _truncates_late(case: t.Case) -> bool:
    axes = reduced_axes(case)
    return case.attrs["out_dtype"] in (CODES["int32"], CODES["int64"]) and any(
        (x.astype(int).sum(axes) != x.sum(axes, float).astype(int)).any()
        for x in case.input("X").arrays
    )


class TestReduceSum(ReduceTest):
    op = "reduce_sum"
    non_finite_cases = True
    has_identity = True
    dtypes = t.ANY_DTYPE
    no_effect = {"in_dtype": "Only the gradient reads it."}
    known_bugs = [
        *REDUCE_SUM_BUGS,
        *scalar_result_bugs(op),
        *REDUCE_SUM_SCALAR_INPUT,
        *REDUCE_SUM_PARSER_BUGS,
        *export_bugs(
            "reduce_sum-bool",
            "Paddle2ONNX hands bool to ReduceSum, which takes numbers only.",
            {"build-error": lambda case: case.input("X").dtype == "bool"},
        ),
        *export_bugs(
            "reduce_sum-out-dtype",
            "Paddle2ONNX casts the sum to out_dtype, where Paddle casts each term.",
            {"mismatch": _truncates_late},
        ),
    ]

    def extra_attributes(self, draw: t.Draw, x: t.TensorConfig) -> dict[str, Any]:
        # A sum of int32 is int64 unless it is told otherwise.
        same = ["int32" if x.dtype == "int32" else ""] * 4
        out = draw.choice(*[""] * 5, *same, "float32", "int32", "int64", "float64")
        assume(draw.values == "plain" or "int" not in out)  # no integer stands for those
        return {"in_dtype": CODES[x.dtype] if out else -1, "out_dtype": CODES.get(out, -1)}

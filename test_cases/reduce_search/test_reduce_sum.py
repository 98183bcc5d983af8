from typing import Any

from hypothesis import assume

import trt_ut as t

from ..dtypes import CODES
from .reduce import ReduceTest


class TestReduceSum(ReduceTest):
    op = "reduce_sum"
    non_finite_cases = True
    has_identity = True
    dtypes = t.ANY_DTYPE
    no_effect = {"in_dtype": "Only the gradient reads it."}

    def extra_attributes(self, draw: t.Draw, x: t.TensorConfig) -> dict[str, Any]:
        # A sum of int32 is int64 unless it is told otherwise.
        same = ["int32" if x.dtype == "int32" else ""] * 4
        out = draw.choice(*[""] * 5, *same, "float32", "int32", "int64", "float64")
        assume(draw.values == "plain" or "int" not in out)  # no integer stands for those
        return {"in_dtype": CODES[x.dtype] if out else -1, "out_dtype": CODES.get(out, -1)}

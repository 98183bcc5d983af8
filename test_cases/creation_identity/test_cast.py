from functools import partial
from typing import Any

import numpy as np
from hypothesis import assume

import trt_ut as t

from ..dtypes import CODES

_CODES = {**CODES, "uint8": 20, "int8": 21}
_COMMON = ("float32", "int32", "float32", "int32", "bool") * 8


def _fitting(target: str, feed: t.Feed) -> Any:
    """Values in the target's range: a float outside it converts to an undefined integer."""
    if target in ("int8", "uint8"):
        return t.Values(-100 if target == "int8" else 0, 100)(feed)
    if "float16" in (target, feed.dtype) and feed.kind in ("non-finite", "nan", "infinite"):
        return t.Values()(feed).astype(np.float16)
    if "float16" in (target, feed.dtype):
        return t.Values(-2048, 2048, gap=2.0**-12)(feed).astype(np.float16)
    return t.Values(large=2048 if feed.half and target.startswith("float") else None)(feed)


class TestCast(t.TrtLayerAutoScanTest):
    op = "cast"
    empty_cases = True
    non_finite_cases = True
    no_effect = {
        "in_dtype": "The kernel takes the type from the tensor.",
        "use_mkldnn": "Only oneDNN kernels read it.",
    }

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        source = draw.choice(*_COMMON, "float32", "float16", "int64", "float64")
        targets = (*_COMMON, "int64", "int64", "float64", "float16", "uint8", "int8")
        target = draw.choice(*(each for each in targets if each != source), source)
        assume(draw.values == "plain" or "int" not in target)  # no integer stands for those
        # `in_dtype` must stay true, so the base class may not turn the input into float16.
        x = t.TensorConfig(draw(t.shapes()), source, partial(_fitting, target), keep_dtype=True)
        program = self.program(X=x, in_dtype=_CODES[source], out_dtype=_CODES[target])
        # The reference returns no float16, and the rarer types mostly occur inside a model.
        if target == "float16" or draw.flag(4) == (target in _COMMON):
            last = "int32" if target == "int64" else "float32"
            if last != target:
                return program.then("cast", in_dtype=_CODES[target], out_dtype=_CODES[last])
        return program

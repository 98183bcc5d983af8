from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..unary.exports import tells_apart
from ..unary.pointwise import PointwiseTest, rank_is_accepted


def _hard_swish(x: Any, threshold: float = 6, scale: float = 6, offset: float = 3) -> Any:
    return x * np.clip(x + offset, 0, threshold) / scale


def _attributes_matter(case: t.Case) -> bool:
    return tells_apart(case, _hard_swish, lambda x: _hard_swish(x, **case.attrs))


class TestHardSwish(PointwiseTest):
    op = "hard_swish"
    huge_cases = True
    attributes = {
        "threshold": (6.0, 6.0, 6.0, 4.0),
        "scale": (6.0, 6.0, 6.0, 4.0),
        "offset": (3.0, 3.0, 3.0, 1.0),
    }
    no_effect = dict.fromkeys(attributes, "Paddle's kernel has 6, 6 and 3 built in.")
    known_bugs = [
        *export_bugs(
            "hard_swish-attributes",
            "The export uses threshold, scale and offset, which Paddle's kernel ignores.",
            {"mismatch": _attributes_matter},
        ),
        *trt_bugs(
            "hard_swish-trt-attributes",
            "The converter uses threshold, scale and offset, which Paddle's kernel ignores.",
            {"mismatch": lambda case: rank_is_accepted(case) and _attributes_matter(case)},
        ),
    ]

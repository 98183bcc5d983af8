from typing import Any

import trt_ut as t

from ..indexing.windows import Size
from .assignment import AssignmentTest


class TestSetValueInPlace(AssignmentTest):
    op = "pd_op.set_value_"
    no_effect = AssignmentTest.no_effect | {"none_axes": "A number fills a part of any shape."}

    def value(self, draw: t.Draw, target: list[Size], dtype: str) -> Any:
        return {"b": bool, "i": int, "f": float}[dtype[0]](draw.choice(2.5, 0, -3, 300))

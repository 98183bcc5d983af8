from typing import Any

import trt_ut as t

from ..indexing.windows import Size
from .assignment import AssignmentTest


class TestSetValueWithTensorInPlace(AssignmentTest):
    op = "pd_op.set_value_with_tensor_"

    def value(self, draw: t.Draw, target: list[Size], dtype: str) -> Any:
        if draw.flag(5):  # it broadcasts
            target = [1 if draw.flag() else size for size in target[draw.integer(0, len(target)) :]]
        return draw.operand(t.TensorConfig(tuple(target), dtype), one_in=4)

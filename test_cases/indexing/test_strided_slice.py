import trt_ut as t

from ..bugs import export_bugs
from ..versions import PADDLE_2
from .cuts import cuts
from .exported import list_priority_bugs
from .slice_trt_bugs import STRIDED_SLICE
from .windows import SliceTest


def _ends_elsewhere(case: t.Case) -> bool:
    return any(cut.by_onnx() != cut.by_paddle("strided_slice") for cut in cuts(case))


class TestStridedSlice(SliceTest):
    op = "strided_slice"
    empty_cases = not PADDLE_2
    non_finite_cases = True
    steps = (1, 2, 2, 3, -1, -2)
    attribute_odds = 9
    known_bugs = [
        *list_priority_bugs(op),
        *export_bugs(
            "strided_slice-backward-end",
            "With a negative stride, an end of -1 or below -size means another element in ONNX.",
            {"mismatch": _ends_elsewhere},
            versions={"paddle": "<3"},
        ),
        *STRIDED_SLICE,
    ]

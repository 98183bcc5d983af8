from .exported import SLICE_ON_TENSORRT, list_priority_bugs
from .slice_trt_bugs import SLICE
from .windows import SliceTest


class TestSlice(SliceTest):
    op = "slice"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [*list_priority_bugs(op), *SLICE_ON_TENSORRT, *SLICE]

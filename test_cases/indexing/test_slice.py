from .exported import list_priority_bugs
from .windows import SliceTest


class TestSlice(SliceTest):
    op = "slice"
    known_bugs = list_priority_bugs(op)

from ..unary.pointwise import PointwiseTest


class TestLogsigmoid(PointwiseTest):
    op = "logsigmoid"
    huge_cases = True

from ..unary.exports import export_bug
from ..unary.pointwise import PointwiseTest


class TestLogsigmoid(PointwiseTest):
    op = "logsigmoid"
    known_bugs = export_bug(
        "logsigmoid-negative",
        lambda case: case.input("X").values.min() < (-6 if case.precision == "fp32" else -12),
        "The export takes the log of a sigmoid, which loses its digits and then becomes 0.",
    )

from ..bugs import export_bugs
from ..unary.pointwise import PointwiseTest


class TestLogsigmoid(PointwiseTest):
    op = "logsigmoid"
    known_bugs = export_bugs(
        "logsigmoid-negative",
        "The export takes the log of a sigmoid, which loses its digits and then becomes 0.",
        {
            "mismatch": lambda case: (
                case.input("X").values.min() < (-6 if case.precision == "fp32" else -12)
            )
        },
    )

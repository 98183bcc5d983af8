from ..bugs import export_bugs
from ..unary.pointwise import PointwiseTest
from .logistic import GATED_TOLERANCES


class TestSwish(PointwiseTest):
    op = "swish"
    # Saved models carry a beta, though the proto no longer lists it.
    attributes = {"beta": (1.0, 1.0, 1.0, None, 2.0)}
    tolerances = GATED_TOLERANCES
    known_bugs = export_bugs(
        "swish-beta",
        "The export uses beta, which Paddle's kernel ignores.",
        {"mismatch": lambda case: case.attrs.get("beta", 1) != 1},
    )

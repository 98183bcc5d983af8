from ..unary.exports import export_bug
from ..unary.pointwise import PointwiseTest


class TestRelu6(PointwiseTest):
    op = "relu6"
    # Saved models carry a threshold, though the proto no longer lists it.
    attributes = {"threshold": (6.0, 6.0, None, 2.5)}
    no_effect = {"negative values": "They give 0, as 0 does."}
    known_bugs = export_bug(
        "relu6-threshold",
        lambda case: case.input("X").values.max() > case.attrs.get("threshold", 6) != 6,
        "The export uses threshold, which Paddle's kernel ignores.",
    )

from .exports import export_bug
from .pointwise import PointwiseTest


class TestRound(PointwiseTest):
    op = "round"
    known_bugs = export_bug(
        "round-ties",
        lambda case: (abs(case.input("X").values) % 2 == 0.5).any(),
        "ONNX rounds halves to the even neighbour, and Paddle away from zero.",
    )

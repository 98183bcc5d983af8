from ..bugs import trt_bugs
from ..causes import NO_HOPPER_KERNEL
from ..unary.pointwise import PointwiseTest, rank_is_accepted


class TestMish(PointwiseTest):
    op = "mish"
    attributes = {"threshold": (20.0, 5.0, 1.0, 0.0, -1.0)}
    # In fp16 the plugin offers two formats, so the builder has to run it to choose one.
    known_bugs = trt_bugs(
        "mish-trt-no-kernel",
        NO_HOPPER_KERNEL,
        {"crash": lambda case: case.precision == "fp16" and rank_is_accepted(case)},
        versions={"compute-capability": ">=9"},
    )

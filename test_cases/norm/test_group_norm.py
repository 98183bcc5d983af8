import math

import trt_ut as t

from ..bugs import export_bugs
from .parameters import EPSILONS, draw_shape, fetches_statistics, scale_and_bias


def _lone_parameter_shows(case: t.Case) -> bool:
    """A group of one value becomes 0, with any Scale."""
    if case.has("Scale") == case.has("Bias"):
        return False
    return case.has("Bias") or any(x[0].size > case.attrs["groups"] for x in case.input("X").arrays)


def _channels_moved(case: t.Case) -> bool:
    x, groups = case.input("X"), case.attrs["groups"]
    if x.rank != 4 or case.attrs["data_layout"] != "NHWC":
        return False
    if case.has("Scale") and case.has("Bias") and x.shape[3] > 1:
        return True
    return groups > 1 and any(each.shape[1] * each.shape[2] > 1 for each in x.arrays)


class TestGroupNorm(t.TrtLayerAutoScanTest):
    op = "group_norm"
    outputs = ("Y",)
    large_cases = True
    empty_cases = True
    huge_cases = True
    known_bugs = [
        *export_bugs(
            "group_norm-statistics",
            "The export has no Mean and no Variance.",
            {"build-error": lambda case: case.input("X").rank == 4 and fetches_statistics(case)},
        ),
        *export_bugs(
            "group_norm-one-parameter",
            "Scale is dropped without Bias, and Bias without Scale.",
            {"mismatch": lambda case: case.input("X").rank == 4 and _lone_parameter_shows(case)},
        ),
        *export_bugs(
            "group_norm-nhwc",
            "Paddle2ONNX ignores data_layout.",
            dict.fromkeys(("mismatch", "build-error", "run-error"), _channels_moved),
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        channels_last, dtype, statistics = draw.flag(40), draw(t.FLOAT), draw.flag(40)
        groups = draw.choice(1, 2, 3, 4)
        shape, channels = draw_shape(draw, groups * draw.choice(1, 2, 3, 8), channels_last)
        groups = math.gcd(32, channels) if draw.large else groups
        return self.program(
            X=t.TensorConfig(shape, dtype),
            **scale_and_bias(draw, channels, dtype, keep_dtype=False),
            groups=groups,
            epsilon=draw.choice(*EPSILONS, 0.5),
            data_layout="NHWC" if channels_last else "NCHW",
            outputs=("Y", "Mean", "Variance") if statistics else None,
        )

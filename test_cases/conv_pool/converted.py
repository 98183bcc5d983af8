"""What Paddle-TRT's known bugs in the convolutions, poolings, norms and resizes share."""

from collections.abc import Callable

import trt_ut as t

from ..bugs import trt_bugs


def fed(case: t.Case, *slots: str) -> bool:
    """Whether any of these slots holds something other than a stored weight."""
    return any(name not in case.weights for slot in slots for name in case.op.inputs.get(slot, ()))


def made_channels_first(case: t.Case) -> bool:
    """Whether trt_support_nhwc_pass takes the op: it is NHWC, and all but weights have rank 4."""
    operands = [case.input(slot) for slot in case.op.inputs if case.has(slot)]
    layout = case.attrs.get("data_format", case.attrs.get("data_layout"))
    return layout == "NHWC" and all(x.weight or x.rank == 4 for x in operands)


def nhwc_pass_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-nhwc",
        "trt_support_nhwc_pass throws on an NHWC op that is not on its list.",
        {"build-error": made_channels_first},
    )


def fed_weight_bugs(op: str, outcome: str, when: Callable[[t.Case], object]) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-fed-weight",
        "The converter looks for a parameter among the weights, though it is an input.",
        {outcome: when},
    )


def static_int8_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-static-int8",
        "Quantize ops are converted in static mode, where TensorRT cannot build them.",
        {"crash": lambda case: case.precision == "int8" and not case.dynamic},
    )

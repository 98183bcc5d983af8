"""What Paddle-TRT's known bugs in the convolutions, poolings, norms and resizes share."""

from collections.abc import Callable

import trt_ut as t


def trt_bug(name: str, outcome: str, cause: str, when: Callable[[t.Case], object]) -> t.KnownBug:
    return t.KnownBug(
        backend="paddle-trt",
        versions={"paddle": "<3"},
        outcome=outcome,
        when=when,
        cause=cause,
        case=f"known/{name}.json",
    )


def fed(case: t.Case, *slots: str) -> bool:
    """Whether any of these slots holds something other than a stored weight."""
    return any(name not in case.weights for slot in slots for name in case.op.inputs.get(slot, ()))


def made_channels_first(case: t.Case) -> bool:
    """Whether trt_support_nhwc_pass takes the op: it is NHWC, and all but weights have rank 4."""
    operands = [case.input(slot) for slot in case.op.inputs if case.has(slot)]
    layout = case.attrs.get("data_format", case.attrs.get("data_layout"))
    return layout == "NHWC" and all(x.weight or x.rank == 4 for x in operands)


def nhwc_pass_bug(op: str) -> t.KnownBug:
    return trt_bug(
        f"{op}-trt-nhwc",
        "build-error",
        "trt_support_nhwc_pass throws on an NHWC op that is not on its list.",
        made_channels_first,
    )


def fed_weight_bug(op: str, outcome: str, when: Callable[[t.Case], object]) -> t.KnownBug:
    return trt_bug(
        f"{op}-trt-fed-weight",
        outcome,
        "The converter looks for a parameter among the weights, though it is an input.",
        when,
    )


def static_int8_bug(op: str) -> t.KnownBug:
    return trt_bug(
        f"{op}-trt-static-int8",
        "crash",
        "Quantize ops are converted in static mode, where TensorRT cannot build them.",
        lambda case: case.precision == "int8" and not case.dynamic,
    )

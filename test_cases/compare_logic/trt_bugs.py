"""Paddle-TRT's known bugs in the bitwise ops on two operands."""

import trt_ut as t

from ..conv_pool.converted import trt_bug


def unequal_ranks_bug(op: str) -> t.KnownBug:
    def when(case: t.Case) -> bool:
        # A scalar weight enters the network with rank 1.
        ranks = {max(each.rank, each.weight) for each in (case.input("X"), case.input("Y"))}
        return case.dynamic and case.input("X").dtype == "bool" and len(ranks) > 1

    cause = "The converter does not bring the operands to one rank, as TensorRT's layer requires."
    return trt_bug(f"{op}-trt-unequal-ranks", "crash", cause, when)

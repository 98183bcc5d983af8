"""Paddle-TRT's known bugs in the bitwise ops on two operands."""

import trt_ut as t

from ..bugs import trt_bugs


def unequal_ranks_bugs(op: str) -> list[t.KnownBug]:
    def when(case: t.Case) -> bool:
        # A scalar weight enters the network with rank 1.
        ranks = {max(each.rank, each.weight) for each in (case.input("X"), case.input("Y"))}
        return case.dynamic and case.input("X").dtype == "bool" and len(ranks) > 1

    cause = "The converter does not bring the operands to one rank, as TensorRT's layer requires."
    return trt_bugs(f"{op}-trt-unequal-ranks", cause, {"crash": when})

"""Paddle-TRT's known bugs in rnn."""

import trt_ut as t

from ..bugs import trt_bugs


def _fetches_state(case: t.Case) -> bool:
    return not set(case.outputs).isdisjoint(case.op.outputs["State"])


def converts(case: t.Case) -> bool:
    plain = case.attrs["dropout_prob"] <= 1e-5 and not case.has("SequenceLength")
    return bool(case.dynamic and case.attrs["mode"] == "LSTM" and plain)


def _swap_matters(case: t.Case) -> bool:
    if not converts(case) or _fetches_state(case):
        return False
    return bool((case.input("PreState", 0).values != case.input("PreState", 1).values).any())


def _misreads_weights(case: t.Case) -> bool:
    half = case.input("WeightList", 0).dtype == "float16"
    return half and converts(case) and not _fetches_state(case)


RNN = [
    *trt_bugs(
        "rnn-trt-swapped-states",
        "The converter swaps the initial hidden state and the initial cell state.",
        {"mismatch": _swap_matters},
    ),
    *trt_bugs(
        "rnn-trt-half-weights",
        "The converter reads the bytes of float16 weights as float32.",
        {"mismatch": _misreads_weights},
    ),
]

"""Paddle-TRT's known bugs in solve, which runs in the generic plugin."""

import trt_ut as t

from ..bugs import trt_bugs


def _solves_vectors_of_one(case: t.Case) -> bool:
    """Paddle declares a matrix for each vector of a batch, so the declared rank is one too high."""
    x, y = case.input("X"), case.input("Y")
    converts = case.dynamic and x.dtype != "float64"
    vectors = y.rank > 1 and y.shape == x.shape[:-1]
    return converts and vectors and any(array.shape[-1] == 1 for array in x.arrays)


SOLVE = trt_bugs(
    "solve-trt-trailing-ones",
    "A batch of vectors is declared one rank too high, so the engine op strips its last dims of 1.",
    {"mismatch": _solves_vectors_of_one},
)

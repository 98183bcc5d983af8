"""The limits of TensorRT's TopK layer, on which Paddle-TRT builds arg_max, arg_min and top_k."""

import math

import trt_ut as t

EARLY_AXIS = "An axis before the last four reaches TensorRT's TopK layer, which cannot search it."
FOLDED_DIMS = "Along axis -4, TensorRT's TopK layer searches the dims before it too."


def searched_axis(case: t.Case) -> int:
    return int(case.attrs["axis"]) % max(case.input("X").rank, 1)


def has_early_axis(case: t.Case) -> bool:
    return case.dynamic and searched_axis(case) < case.input("X").rank - 4


def folds_leading_dims(case: t.Case) -> bool:
    x = case.input("X")
    has_leading_dims = any(math.prod(array.shape[:-4]) > 1 for array in x.arrays)
    return searched_axis(case) == x.rank - 4 and has_leading_dims

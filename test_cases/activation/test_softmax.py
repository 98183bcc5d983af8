from functools import partial
from typing import Any

import numpy as np

import trt_ut as t

from ..sizes import with_long_axis
from ..unary.pointwise import PointwiseTest

_LARGE = ((64, 1000), (384, 384), (8, 4096))  # rows, and their length


def _masked(axis: int, feed: t.Feed) -> Any:
    """Of the infinities, only a mask's has a result: negative, and not all along the axis."""
    values = t.Values()(feed).reshape(feed.shape)
    if feed.kind != "infinite":
        return values
    first = np.indices(feed.shape or (1,))[axis].reshape(feed.shape) == 0
    return np.where(np.isinf(values), np.where(first, 1, -np.inf), values)


class TestSoftmax(PointwiseTest):
    op = "softmax"
    large_cases = True
    huge_cases = True
    infinite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        ones, dtype = draw.choice(0, 0, 1, 1, 2), draw.choice(*self.dtypes)
        from_end = draw.choice(-1, -1, -1, -2, -2, None)
        shape: tuple[int | t.Dim, ...]
        if ones:  # a classifier's head, such as [N, C, 1, 1], mostly with an axis near the end
            shape = (*draw(t.shapes((2, 5 - ones), low=2)), *(1,) * ones)
        else:
            shape = draw(t.shapes(low=draw.choice(1, 2, 2, 2)))
        axis = from_end if ones and from_end else draw.axis(len(shape))
        x = with_long_axis(draw, t.TensorConfig(shape, dtype, partial(_masked, axis)), axis, _LARGE)
        return self.program(X=x, axis=axis)

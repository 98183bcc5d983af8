import trt_ut as t

from ..unary.pointwise import WIDE
from .binary import BinaryTest
from .operands import Recipe


def _whole(low: int, high: int) -> Recipe:
    return lambda feed: feed.rng.integers(low, high + 1, feed.shape)


class TestElementwisePow(BinaryTest):
    op = "elementwise_pow"
    dtypes = ("float32",) * 90 + ("int32",) * 4 + WIDE

    def recipes(self, draw: t.Draw, dtype: str) -> tuple[Recipe, Recipe]:
        """Pairs whose power is real, finite in half, and whole for integers."""
        if dtype.startswith("int"):
            return t.Values(-9, 9), t.Values(0, 9)
        pairs: tuple[tuple[Recipe, Recipe], ...] = (
            (t.Values(1 / 8, 8), t.Values(-4, 4)),
            (t.Values(0, 128), t.Values(0, 2)),
            (t.Values(-8, 8), _whole(0, 5)),
            (t.Values(-8, 8, gap=1 / 8), _whole(-4, 4)),
        )
        return draw.choice(*pairs)

"""What the normalizations share."""

from typing import Any

import trt_ut as t

from ..sizes import feature_map

EPSILONS = (1e-5, 1e-3, 1e-4)  # Paddle allows most of these ops no more than 1e-3


def draw_shape(draw: t.Draw, channels: int | t.Dim, last: bool) -> tuple[tuple[Any, ...], Any]:
    """A batch, the channels and up to three spatial dims. Also the channels, as they may grow."""
    rank = draw.choice(4, 4, 4, 2, 3, 5)
    batch, *sizes = draw(t.shapes(rank - 1))
    batch, channels, *sizes = feature_map(draw, batch, channels, *sizes)
    return (batch, *sizes, channels) if last else (batch, channels, *sizes), channels


def scale_and_bias(
    draw: t.Draw, size: int | t.Dim, dtype: str, *, optional: bool = True, keep_dtype: bool = True
) -> dict[str, Any]:
    """Mostly two weights. Either may be an input, or be left out."""
    both = ("Scale", "Bias")
    present = draw.choice(*[both] * 90, both[:1], both[1:], ()) if optional else both
    fed = draw.choice(*[()] * 90, both, both[:1], both[1:])
    values = t.Values(large=8)
    return {
        slot: t.TensorConfig((size,), dtype, values, slot not in fed, keep_dtype)
        for slot in present
    }

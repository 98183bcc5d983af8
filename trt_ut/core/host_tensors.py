"""Small integer inputs that an engine may need on the host, and the ranges of their values."""

import numpy as np

from .case import Case

_MOST_VALUES = 9


def value_ranges(case: Case) -> dict[str, dict[str, list[int]]]:
    """For each input that can be a shape tensor, its "min", "opt" and "max" values.

    Only TensorRT knows which inputs are shape tensors, so an input whose profile states no
    values gets the bounding box of its feeds.
    """
    found = {}
    for name, span in case.ranges.items():
        first = case.feeds[0].get(name)  # none for a tensor between engines
        if span.min_value and span.opt_value and span.max_value:
            ends = [list(span.min_value), list(span.opt_value), list(span.max_value)]
        elif (
            first is not None
            and first.dtype in ("int32", "int64")
            and first.ndim <= 1
            and 0 < first.size <= _MOST_VALUES
            and span.min == span.max
        ):
            seen = np.stack([feed[name].ravel() for feed in case.feeds]).astype(np.int32)
            ends = [seen.min(0).tolist(), seen[0].tolist(), seen.max(0).tolist()]
        else:
            continue
        found[name] = dict(zip(("min", "opt", "max"), ends, strict=True))
    return found

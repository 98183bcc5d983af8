"""The three runs from which Paddle's own conversion collects a profile."""

from __future__ import annotations

import numpy as np

from ....core.case import Arrays, Case
from ...base import BlockedError


def warm_up_feeds(case: Case) -> list[Arrays]:
    """For min, opt and max: whole feeds, since the inputs of different feeds need not agree.

    Paddle makes the profile from these, so each other feed must lie between the two ends.
    """
    sizes = [_sizes(case, feed) for feed in case.feeds]
    ends = []
    for bound in (np.min(sizes, 0), np.max(sizes, 0)):
        at_bound = (feed for feed, own in zip(case.feeds, sizes, strict=True) if own == [*bound])
        if (feed := next(at_bound, None)) is None:
            raise BlockedError("no feed is at the end of the profile, as Paddle's warm-up needs")
        ends.append(feed)
    return [ends[0], case.feeds[0], ends[1]]


def _sizes(case: Case, feed: Arrays) -> list[int]:
    """The dims of all inputs, and the values of those whose profile has values."""
    sizes = []
    for name, span in case.ranges.items():
        sizes += [*feed[name].shape, *(feed[name].ravel().tolist() if span.opt_value else ())]
    return sizes

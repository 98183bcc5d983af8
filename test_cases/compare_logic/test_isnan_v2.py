from dataclasses import replace
from typing import Any

import trt_ut as t

from ..unary.pointwise import NUMBERS


def _with_nan(feed: t.Feed) -> Any:
    """In every case of its own, or each result would be false. Infinities are no NaN."""
    keeps = feed.given is not None or feed.kind in ("non-finite", "infinite", "large", "saturating")
    return t.Values()(feed if keeps else replace(feed, kind="nan"))


class TestIsnanV2(t.TrtLayerAutoScanTest):
    op = "isnan_v2"
    empty_cases = non_finite_cases = True
    no_effect = {"negative values": "They are numbers, as 0 is."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.program(X=draw(t.tensors(dtypes=NUMBERS, values=_with_nan)))

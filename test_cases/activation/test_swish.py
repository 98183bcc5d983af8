import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..unary.pointwise import PointwiseTest, rank_is_accepted


def _has_beta(case: t.Case) -> bool:
    return bool(case.attrs.get("beta", 1) != 1)


class TestSwish(PointwiseTest):
    op = "swish"
    # Saved models carry a beta, though the proto no longer lists it.
    attributes = {"beta": (1.0, 1.0, 1.0, None, 2.0)}
    known_bugs = [
        *export_bugs(
            "swish-beta",
            "The export uses beta, which Paddle's kernel ignores.",
            {"mismatch": _has_beta},
        ),
        *trt_bugs(
            "swish-trt-beta",
            "The converter uses beta, which Paddle's kernel ignores.",
            {"mismatch": lambda case: rank_is_accepted(case) and _has_beta(case)},
        ),
    ]

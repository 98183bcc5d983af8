from ..unary.pointwise import PointwiseTest
from .logistic import GATED_TOLERANCES


class TestSilu(PointwiseTest):
    op = "silu"
    tolerances = GATED_TOLERANCES

from ..unary.pointwise import PointwiseTest
from .logistic import SIGMOID_TOLERANCES


class TestSigmoid(PointwiseTest):
    op = "sigmoid"
    tolerances = SIGMOID_TOLERANCES

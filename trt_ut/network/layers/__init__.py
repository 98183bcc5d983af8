"""What each kind of layer computes: a function of its settings and then of its inputs."""

from collections.abc import Callable, Mapping
from typing import Any

from . import indexing, movement, pointwise, reductions, sampling, windows

FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "ACTIVATION": pointwise.activation,
    "CAST": movement.identity,
    "CONCATENATION": movement.concatenation,
    "CONDITIONAL_INPUT": movement.identity,
    "CONSTANT": movement.constant,
    "CONVOLUTION": windows.convolution,
    "CUMULATIVE": reductions.cumulative,
    "DECONVOLUTION": windows.deconvolution,
    "EINSUM": reductions.einsum,
    "ELEMENTWISE": pointwise.elementwise,
    "FILL": movement.fill,
    "GATHER": indexing.gather,
    "GRID_SAMPLE": sampling.grid_sample,
    "IDENTITY": movement.identity,
    "MATRIX_MULTIPLY": reductions.matrix_multiply,
    "NON_ZERO": indexing.non_zero,
    "NORMALIZATION": reductions.normalization,
    "ONE_HOT": indexing.one_hot,
    "PADDING": movement.padding,
    "PARAMETRIC_RELU": pointwise.parametric_relu,
    "POOLING": windows.pooling,
    "REDUCE": reductions.reduce,
    "RESIZE": sampling.resize,
    "SCALE": pointwise.scale,
    "SCATTER": indexing.scatter,
    "SELECT": pointwise.select,
    "SHAPE": movement.shape,
    "SHUFFLE": movement.shuffle,
    "SLICE": movement.slice_,
    "SOFTMAX": reductions.softmax,
    "SQUEEZE": movement.squeeze,
    "TOPK": indexing.top_k,
    "UNARY": pointwise.unary,
    "UNSQUEEZE": movement.unsqueeze,
}

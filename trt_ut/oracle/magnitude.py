"""The size of the arithmetic behind each output element. Rounding errors are relative to it.

docs/tolerances.md explains the estimates. The largest that applies is used.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..core.case import Arrays, Case
from ..core.program import Array
from .tolerances import CALIBRATED_ERROR, tolerance_of

Run = Callable[[Arrays], Arrays]

# Sums of products of the inputs: run on absolute values, they give the sum of the terms' sizes.
ACCUMULATING = frozenset(
    """affine_channel bmm conv2d conv2d_transpose conv3d conv3d_transpose cumsum depthwise_conv2d
    depthwise_conv2d_transpose einsum elementwise_add fused_conv2d_add_act index_put matmul
    matmul_v2 mul pool2d pool3d reduce_mean reduce_sum scatter scatter_nd_add sum""".split()
)
# The usual formula adds or subtracts terms near 1, as in exp(x) - 1 or log(1 + exp(x)), or the
# GPU's function has an absolute error bound, as sin and log have.
CANCELLING_AT_ONE = frozenset(
    """acos acosh asinh atanh batch_norm celu cos elu gelu group_norm hard_sigmoid hard_swish
    instance_norm layer_norm log logsigmoid mish rnn selu sin sinh softplus tan
    tanh_shrink""".split()
)
# Blends whose weights come from rounded coordinates, so that any neighbour's size may leak in.
BLENDING = frozenset(
    """bilinear_interp_v2 deformable_conv grid_sampler linear_interp_v2 roi_align
    yolo_box""".split()
)
# They subtract a mean, whose rounding error is then divided by the deviation, however small.
CENTRING = frozenset("group_norm instance_norm layer_norm".split())
# Each maps an op's input and output to a size, in fp32.
FORMULAS: dict[str, Callable[[Array, Array], Array]] = {
    # How strongly it follows its input. A nudge can step over a pole, and so miss that.
    "tan": lambda x, out: np.abs(x) * (1 + out**2),
    # TensorRT makes these of the GPU's approximate tanh, whose relative error reaches fp32's rtol,
    # so the size is twice the tanh term. A sigmoid is 1/2 + tanh / 2. As a gate it multiplies that
    # error by x, but the error dies away faster than x grows.
    **dict.fromkeys(("tanh", "stanh"), lambda x, out: 2 * np.abs(out)),
    "sigmoid": lambda x, out: np.ones(out.shape),
    **dict.fromkeys(("silu", "swish"), lambda x, out: np.minimum(np.abs(x), 2)),
}
# Paddle's CPU kernel floors the exponent at -64, and so gives 1.6e-28 for a masked element.
_SOFTMAX_FLOOR = 2e-23
# The small one is for periodic functions, which the others carry past a whole period.
_NUDGES = (2.0**-10, 2.0**-10, 2.0**-10, 2.0**-16)


def magnitudes(
    case: Case,
    feeds: Sequence[Arrays],
    expected: Sequence[Arrays],
    runner: Callable[[Arrays | None], Run],
    one: float = 1.0,
    *,
    quick: bool = False,
) -> list[Arrays]:
    """By feed and float output. `runner` gives the reference, with other weights if given.

    `one` is the size of the terms near 1. `quick` leaves out the estimates that take most runs,
    and so gives no more than the full ones.
    """
    sizes = [
        {name: np.zeros(a.shape) for name, a in outputs.items() if a.dtype.kind == "f"}
        for outputs in expected
    ]
    if not sizes[0] or (case.tolerance and case.tolerance.flat):
        return list(sizes)
    types = {op.type for op in case.ops}
    has_weights = any(array.dtype.kind == "f" for array in case.weights.values())
    with np.errstate(all="ignore"):
        if types & ACCUMULATING:
            absolute = runner(_map(case.weights, np.abs) if has_weights else None)
            ones = (
                None if quick else runner(_map(case.weights, np.ones_like) if has_weights else None)
            )
            for feed, size in zip(feeds, sizes, strict=True):
                found = sums(case, absolute, ones, feed).items()
                _raise_to(size, {n: a.astype(np.float64) * growth for n, (a, growth) in found})
        if case.usage == "calibrated":
            for size, errors in zip(sizes, _calibrated(case, feeds, expected, runner), strict=True):
                _raise_to(size, {n: a / (tolerance_of(case).rtol or 1) for n, a in errors.items()})
        if types - ACCUMULATING and case.precision != "int8" and not quick:
            rng = np.random.default_rng(0)
            for feed, outputs, size in zip(feeds, expected, sizes, strict=True):
                for nudge, names in _nudges(feed):
                    _raise_to(size, _sensitivity(runner(None), feed, outputs, nudge, names, rng))
        for feed, outputs, size in zip(feeds, expected, sizes, strict=True):
            if not any(each.size for each in size.values()):
                continue
            floor = one * bool(types & CANCELLING_AT_ONE) + _SOFTMAX_FLOOR * ("softmax" in types)
            if types & BLENDING:
                floor = max(floor, _largest(feed))
            for array in size.values() if floor else ():
                np.maximum(array, floor, out=array)
            if case.precision == "fp32":  # half's own rounding is far coarser
                _raise_to(size, _by_formula(case, {**case.weights, **feed, **outputs}))
                _raise_to(size, _normalizing(case, outputs))
            if case.op.type in CENTRING:
                _raise_to(size, {case.op.outputs["Y"][0]: _centring(case, feed)})
            if case.op.type == "p_norm":
                _raise_to(size, _root_of_a_sum(case, feed, outputs))
            if case.op.type == "yolo_box":  # corners are differences of terms of the image's size
                boxes = case.op.outputs["Boxes"][0]
                image = {**case.weights, **feed}[case.input("ImgSize").name].max()
                _raise_to(size, {n: np.full(a.shape, image) for n, a in size.items() if n == boxes})
    if quick:  # they are large, and go to another process
        return [{n: a.clip(0, 3e38).astype("f") for n, a in e.items() if a.any()} for e in sizes]
    return list(sizes)


def _calibrated(
    case: Case,
    feeds: Sequence[Arrays],
    expected: Sequence[Arrays],
    runner: Callable[[Arrays | None], Run],
) -> Iterator[Arrays]:
    """By feed, what rounding every input, weight and output to int8 can add up to."""
    largest = largest_values([case.weights, *feeds, *expected])
    errors = {name: CALIBRATED_ERROR * value for name, value in largest.items()}

    def rounded_up(arrays: Arrays) -> Arrays:
        return {n: np.asarray(abs(a) + errors[n]) if n in errors else a for n, a in arrays.items()}

    exact, wider = runner(_map(case.weights, np.abs)), runner(rounded_up(case.weights))
    for feed in feeds:
        low, high = exact(_map(feed, np.abs)), wider(rounded_up(feed))
        yield {n: np.abs(high[n] - a) + errors[n] for n, a in low.items() if n in errors}


def largest_values(groups: Sequence[Arrays]) -> dict[str, float]:
    """Of each float tensor, over all the groups that have it."""
    found: dict[str, float] = {}
    for name, array in (item for arrays in groups for item in arrays.items()):
        if array.dtype.kind == "f":
            found[name] = max(found.get(name, 0), _largest({name: array}))
    return found


def _by_formula(case: Case, arrays: Arrays) -> Arrays:
    found = {}
    for op in case.ops:
        if op.type in FORMULAS and (out := op.outputs["Out"][0]) in arrays:
            # An input that another op computes is not at hand, and may be of any size.
            x = arrays.get(op.inputs["X"][0], np.full(arrays[out].shape, np.inf))
            found[out] = np.asarray(FORMULAS[op.type](x, arrays[out]))
    return found


def _normalizing(case: Case, outputs: Arrays) -> Arrays:
    """What the reference's softmax lacks to a sum of 1 is the error of its long denominator."""
    found = {}
    for op in case.ops:
        if op.type == "softmax" and (name := op.outputs["Out"][0]) in outputs:
            total = outputs[name].sum(op.attrs.get("axis", -1), np.float64, keepdims=True)
            errors = np.abs(total - 1) / (tolerance_of(case).rtol or 1)
            found[name] = np.asarray(outputs[name] * (1 + errors))
    return found


def _centring(case: Case, feed: Arrays) -> Array:
    """A group's largest value over its deviation, times the largest scale.

    In a long group the deviation's own error counts for more: it is the root of a long sum.
    """
    arrays, attrs = {**case.weights, **feed}, case.attrs
    channels = -1 if attrs.get("data_layout") == "NHWC" else 1
    x = np.moveaxis(arrays[case.input("X").name].astype(np.float64), channels, 1)
    if case.op.type == "layer_norm":
        groups = x.reshape(*x.shape[: attrs.get("begin_norm_axis", 1)], -1)
    else:
        groups = x.reshape(len(x), attrs.get("groups", x.shape[1]), -1)
    deviation = np.sqrt(groups.var(-1, keepdims=True) + attrs.get("epsilon", 1e-5))
    centred = np.abs(groups - groups.mean(-1, keepdims=True)) * _growth(groups.shape[-1]) / 2
    ratio = np.maximum(np.abs(groups).max(-1, keepdims=True, initial=0), centred) / deviation
    scale = np.abs(arrays[case.input("Scale").name]).max() if case.has("Scale") else 1.0
    return np.asarray(np.moveaxis(ratio.reshape(x.shape), 1, channels) * scale)


def _root_of_a_sum(case: Case, feed: Arrays, outputs: Arrays) -> Arrays:
    """A norm's sum errs as any long one, and the p-th root divides that relative error by p."""
    name, order = case.op.outputs["Out"][0], abs(float(case.attrs.get("porder", 2)))
    if name not in outputs or not order:  # order 0 only counts
        return {}
    x, out = {**case.weights, **feed}[case.input("X").name], outputs[name]
    return {name: np.abs(out) * _growth(x.size / out.size) / order}


def _growth(length: float) -> float:
    return max(1.0, float(np.sqrt(length)) / 4)


def _map(arrays: Arrays, function: Callable[[Array], Array]) -> dict[str, Array]:
    return {
        name: np.asarray(function(a), a.dtype) if a.dtype.kind == "f" else a
        for name, a in arrays.items()
    }


def _largest(arrays: Arrays) -> float:
    floats = [a[np.isfinite(a)] for a in arrays.values() if a.dtype.kind == "f"]
    return max((float(np.abs(a).max(initial=0)) for a in floats), default=0.0)


def _raise_to(sizes: dict[str, Array], estimates: Arrays) -> None:
    for name, size in sizes.items():
        estimate = estimates.get(name)
        if estimate is not None and estimate.shape == size.shape:
            np.maximum(size, estimate, out=size, where=np.isfinite(estimate))


def sums(
    case: Case, absolute: Run, ones: Run | None, feed: Arrays
) -> dict[str, tuple[Array, float]]:
    """The sum of the terms' sizes, and a factor that grows with the root of a long sum's length.

    On ones, a sum of products counts its terms. A mean does not, so the sizes give a bound too.
    """
    filters = [a.size // max(a.shape[0], 1) for a in case.weights.values() if a.ndim > 2]
    longest = max((array.size for array in feed.values()), default=1)
    most = max([longest, *(array.size for array in case.weights.values())])  # integers are not ones
    try:
        totals = absolute(_map(feed, np.abs))
        counts = ones(_map(feed, np.ones_like)) if ones else dict.fromkeys(totals, np.zeros(0))
    except Exception:  # another op of the program needs the signs
        return {}
    found = {}
    for name, total in totals.items():
        count = float(counts[name].max(initial=0)) / max(abs(case.attrs.get("alpha", 1)), 1)
        length = max([longest / max(total.size, 1), min(count, most), *filters])
        found[name] = np.abs(total), _growth(length)
    return found


def _nudges(feed: Arrays) -> list[tuple[float, list[str]]]:
    """Each size of nudge, with its inputs.

    Each input goes alone too, since two nudges may cancel: opposite ones leave x * s - 2 as it is,
    though rounding the product costs an error relative to x * s.
    """
    floats = [name for name, array in feed.items() if array.dtype.kind == "f"]
    alone = [(_NUDGES[0], [name]) for name in floats if len(floats) > 1]
    return [*((nudge, floats) for nudge in _NUDGES), *alone]


def _sensitivity(
    run: Run,
    feed: Arrays,
    outputs: Arrays,
    nudge: float,
    names: Sequence[str],
    rng: np.random.Generator,
) -> Arrays:
    """The change of each output for a relative change of the named inputs.

    It takes the smaller of two opposite nudges, so that a jump, such as `round` has at a tie,
    earns no allowance.
    """
    nudges = {name: rng.choice((-nudge, nudge), a.shape) for name, a in feed.items()}
    changes = []
    for sign in (1, -1):
        nudged = {
            name: np.asarray(a * (1 + sign * nudges[name]), a.dtype) if name in names else a
            for name, a in feed.items()
        }
        try:
            result = run(nudged)
        except Exception:  # the nudge left the op's domain
            return {}
        if any(result[name].shape != array.shape for name, array in outputs.items()):
            return {}
        changes.append({n: np.abs(result[n].astype(np.float64) - outputs[n]) for n in outputs})
    return {name: np.minimum(changes[0][name], changes[1][name]) / nudge for name in outputs}

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..causes import NEGATIVE_BATCH_AXIS, STATIC_BOOL
from .draws import Size, small_shape


def _listed(case: t.Case) -> list[int]:
    """The sizes of the listed dims. Paddle2ONNX squeezes nothing if every dim is fixed above 1."""
    shape = case.input("X").shape
    return [] if all(size > 1 for size in shape) else [shape[axis] for axis in case.attrs["axes"]]


def _converts_dim_above_one(case: t.Case) -> bool:
    """In static mode, an op that lists the batch dim never gets as far as its reshape."""
    x, axes = case.input("X"), case.attrs["axes"]
    converts = case.dynamic or all(axis % x.rank for axis in axes)
    return converts and any(x.shape[axis] != 1 for axis in axes)


def _squeezes_static_batch(case: t.Case) -> bool:
    rank, axes = case.input("X").rank, case.attrs["axes"]
    return not case.dynamic and rank > 1 and -rank in axes and 0 not in axes


def _static_ones(case: t.Case) -> list[int]:
    """The dims of 1 that static mode finds for an empty `axes`. The teller declines a -1."""
    shape = case.input("X").shape
    if case.dynamic or case.attrs["axes"] or len(shape) < 2 or -1 in shape:
        return []
    return [axis for axis, size in enumerate(shape) if size == 1]


def _squeezes_static_bool(case: t.Case) -> bool:
    x = case.input("X")
    if case.dynamic or x.dtype != "bool":
        return False
    axes = case.attrs["axes"] or [axis for axis in _static_ones(case) if axis]
    return bool(axes) and all(axis % x.rank and x.shape[axis] == 1 for axis in axes)


def _keeps_static_batch(case: t.Case) -> bool:
    ones = _static_ones(case)
    return len(ones) > 1 and 0 in ones and not _squeezes_static_bool(case)


class TestSqueeze2(t.TrtLayerAutoScanTest):
    op = "squeeze2"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "squeeze2-dim-above-one",
            "Paddle2ONNX squeezes every listed dim, where Paddle keeps those that are not 1.",
            {
                "build-error": lambda case: any(size > 1 for size in _listed(case)),
                "run-error": lambda case: (
                    {abs(size) for size in _listed(case)} == {1} and -1 in _listed(case)
                ),
            },
        ),
        *trt_bugs(
            "squeeze2-trt-dim-above-one",
            "The converter squeezes every listed dim, where Paddle keeps those that are not 1.",
            {"crash": _converts_dim_above_one},
        ),
        *trt_bugs(
            "squeeze2-trt-static-batch", NEGATIVE_BATCH_AXIS, {"crash": _squeezes_static_batch}
        ),
        *trt_bugs(
            "squeeze2-trt-static-no-axes",
            "In static mode the teller accepts an empty axes that would squeeze a batch of 1.",
            {
                "build-error": lambda case: _static_ones(case) == [0],
                "mismatch": _keeps_static_batch,
            },
        ),
        *trt_bugs("squeeze2-trt-static-bool", STATIC_BOOL, {"crash": _squeezes_static_bool}),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice("ones", "ones", "ones", "ones", "any", "any", "all")
        dtype, repeats = draw(t.ANY_DTYPE), draw.flag(10)
        rank = draw.choice(2, 1, 2, 3, 3, 3, 4, 4, 4, 5, 6, 0)
        axes = draw.axes(rank)[: draw.choice(1, 1, 2, 3, 6)]
        if rank and draw.flag():
            axes = [-rank, *(axis for axis in axes[1:] if axis % rank)]  # the batch, from the end
        # A dim that is 1 in some feeds only would change the output's rank.
        shape: list[Size] = [1 if draw.flag(6) else dim for dim in small_shape(draw, rank, low=2)]
        # Paddle leaves a listed dim in place if it is not 1.
        for axis in axes[form == "any" :]:
            shape[axis] = 1
        axes += axes[:1] * repeats
        return self.program(
            X=t.TensorConfig(tuple(shape), dtype), axes=[] if form == "all" else axes
        )

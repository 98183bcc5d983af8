"""Known bugs in the reductions that Paddle2ONNX 1.x exports."""

import trt_ut as t

from ..bugs import export_bugs

_SCALAR_INPUT = "Paddle2ONNX lists axes to reduce for a scalar, which has none."


def reduced_axes(case: t.Case) -> tuple[int, ...] | None:
    """The axes as NumPy takes them."""
    every = case.attrs["reduce_all"] or not case.attrs["dim"] or not case.input("X").rank
    return None if every else tuple(case.attrs["dim"])


def _crashes(case: t.Case) -> bool:
    return not case.input("X").rank and bool(case.attrs["reduce_all"])


def _has_no_axis(case: t.Case) -> bool:
    return not case.input("X").rank and bool(case.attrs["dim"]) and not _crashes(case)


def _gains_a_dim(case: t.Case) -> bool:
    every = case.attrs["reduce_all"] or len(case.attrs["dim"]) == case.input("X").rank
    return every and not case.attrs["keep_dim"] and not _crashes(case)


def scalar_result_bugs(op: str) -> list[t.KnownBug]:
    return export_bugs(
        f"{op}-scalar-result",
        "Paddle2ONNX reshapes the scalar result of a reduction over every axis to [1].",
        {"mismatch": _gains_a_dim},
    )


def logical_reduce_bugs(op: str) -> list[t.KnownBug]:
    logical, extreme = {"reduce_all": ("all", "min"), "reduce_any": ("any", "max")}[op]

    def differs(case: t.Case) -> bool:
        axes = reduced_axes(case)
        return any(
            (getattr(x, logical)(axes) != getattr(x, extreme)(axes).astype(bool)).any()
            for x in case.input("X").arrays
        )

    cause = "Paddle2ONNX takes the min or max of numbers first, and then casts it to bool."
    return [*scalar_result_bugs(op), *export_bugs(f"{op}-numbers", cause, {"mismatch": differs})]


REDUCE_SUM_SCALAR_INPUT = export_bugs(
    "reduce_sum-scalar-input", _SCALAR_INPUT, {"crash": _crashes, "build-error": _has_no_axis}
)
# The models that TensorRT's ONNX parser rejects.
_PARSER = {"build-error": "onnx-trt"}
REDUCE_SUM_PARSER_BUGS = [
    *export_bugs(
        "reduce_sum-onnx-trt-scalar-input",
        _SCALAR_INPUT,
        {"build-error": _has_no_axis},
        backends=_PARSER,
    ),
    *export_bugs(
        "reduce_sum-bool",
        "Paddle2ONNX hands bool to ReduceSum, which takes numbers only.",
        {"build-error": lambda case: case.input("X").dtype == "bool"},
        backends=_PARSER,
    ),
]

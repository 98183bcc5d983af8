"""Known bugs in the models that Paddle2ONNX exports."""

from collections.abc import Callable

import trt_ut as t


def export_bug(
    name: str, cause: str, when: Callable[[t.Case], object], *outcomes: str, runtime: bool = False
) -> list[t.KnownBug]:
    """One bug, with an entry and a pinned case for each outcome; a mismatch if none is given.

    Wrong values or shapes show in any runtime, unless the fault is ONNX Runtime's own.
    """
    return [
        t.KnownBug(
            backend=("onnxruntime", "onnx-trt")
            if outcome == "mismatch" and not runtime
            else "onnxruntime",
            versions={"paddle2onnx": "<2"},
            outcome=outcome,
            when=when,
            cause=cause,
            case=f"known/{name}-{outcome}.json" if len(outcomes) > 1 else f"known/{name}.json",
        )
        for outcome in outcomes or ("mismatch",)
    ]

"""Known bugs in the models that Paddle2ONNX exports."""

from collections.abc import Callable

import trt_ut as t


def export_bugs(
    name: str, cause: str, when: dict[str, Callable[[t.Case], object]]
) -> list[t.KnownBug]:
    """One bug, with an entry and a pinned case for each outcome in `when`.

    Wrong results and the exporter's own crashes show with any runtime. How a broken model fails
    depends on the runtime.
    """
    return [
        t.KnownBug(
            backend=("onnxruntime", "onnx-trt") if outcome in ("mismatch", "crash") else "onnxruntime",
            versions={"paddle2onnx": "<2"},
            outcome=outcome,
            when=predicate,
            cause=cause,
            case=f"known/{name}-{outcome}.json" if len(when) > 1 else f"known/{name}.json",
        )
        for outcome, predicate in when.items()
    ]

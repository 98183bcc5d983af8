"""Declaring the known bugs of Paddle-TRT and Paddle2ONNX.

Each helper declares one bug, with an entry for each outcome in `when`. The pinned case is
`known/<name>.json`, or `known/<name>-<outcome>.json` if there are several outcomes.

An entry whose condition fits a trigger needs no declaration: it is the key `bug` of its pinned
case. Those entries come after the declared ones, and a failure belongs to the first that explains
it. Entries with one cause are one bug, so reword a cause here and in `known` together.
"""

from collections.abc import Callable, Mapping

import trt_ut as t

Predicate = Callable[[t.Case], object]
When = Mapping[str, Predicate]

_ONNX_ROUTE = {
    "paddle": ">=2.6.2,<=3.3.1",
    "paddle2onnx": "1.3.1",
    "onnxruntime": ">=1.23,<1.33",
    "tensorrt": "8.5.3.1",
}
_ANY_RUNTIME = dict.fromkeys(("mismatch", "crash"), ("onnxruntime", "onnx-trt"))


def trt_bugs(
    name: str, cause: str, when: When, *, versions: Mapping[str, str] | None = None
) -> list[t.KnownBug]:
    """A bug in Paddle-TRT. `versions` limits the installs that it applies to."""
    return [
        t.KnownBug(
            backend="paddle-trt",
            versions=versions or {},
            seen_on=[{"paddle": "2.6.2", "tensorrt": "8.5.3"}],
            outcome=outcome,
            when=predicate,
            cause=cause,
            case=_pinned_case(name, outcome, when),
        )
        for outcome, predicate in when.items()
    ]


def export_bugs(
    name: str,
    cause: str,
    when: When,
    *,
    backends: Mapping[str, str] | None = None,
    versions: Mapping[str, str] | None = None,
) -> list[t.KnownBug]:
    """A bug in Paddle2ONNX.

    Wrong results and the exporter's own crashes show with any runtime. How a broken model fails
    depends on the runtime, so other outcomes are ONNX Runtime's. `backends` overrides this: it
    maps an outcome to the one backend that its entry is for. `versions` adds conditions to the one
    on Paddle2ONNX's version.
    """
    return [
        t.KnownBug(
            backend=(backends or {}).get(outcome) or _ANY_RUNTIME.get(outcome, "onnxruntime"),
            versions={"paddle2onnx": "<2", **(versions or {})},
            seen_on=[_ONNX_ROUTE],
            outcome=outcome,
            when=predicate,
            cause=cause,
            case=_pinned_case(name, outcome, when),
        )
        for outcome, predicate in when.items()
    ]


def overflow_bugs(op: str, cause: str, overflows: Predicate) -> list[t.KnownBug]:
    """A step of the export that half cannot hold."""

    def when(case: t.Case) -> object:
        return case.precision == "fp16" and case.input("X").dtype != "float64" and overflows(case)

    backends = {"mismatch": "onnxruntime"}  # which stores every step in half, as TensorRT need not
    return export_bugs(f"{op}-half-overflow", cause, {"mismatch": when}, backends=backends)


def runtime_bugs(
    name: str, cause: str, by_version: Mapping[str, tuple[str, Predicate]]
) -> list[t.KnownBug]:
    """A bug whose outcome depends on ONNX Runtime's version. Its entries share one pinned case.

    Python 3.10, which the TensorRT stack needs, gets an older runtime than later Pythons do.
    """
    return [
        bug
        for specifier, (outcome, predicate) in by_version.items()
        for bug in export_bugs(
            name,
            cause,
            {outcome: predicate},
            backends={outcome: "onnxruntime"},
            versions={"onnxruntime": specifier},
        )
    ]


def _pinned_case(name: str, outcome: str, when: When) -> str:
    return f"known/{name}-{outcome}.json" if len(when) > 1 else f"known/{name}.json"

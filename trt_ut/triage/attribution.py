"""Where a fault lies, from what the same case does on the other backends."""

from collections.abc import Mapping

from ..core.outcomes import FAILURES, PASS


def blame(outcomes: Mapping[str, str]) -> str:
    """`outcomes` maps each backend to the case's outcome there. Empty if they do not tell."""
    failed = {backend for backend, outcome in outcomes.items() if outcome in FAILURES}
    passed = {backend for backend, outcome in outcomes.items() if outcome == PASS}
    causes = []
    if "paddle-trt" in failed and (passed or "onnxruntime" in failed):
        causes.append("Paddle's TensorRT converter")
    if {"onnx-trt", "onnxruntime"} <= failed:
        causes.append("Paddle2ONNX")
    elif "onnx-trt" in failed and "onnxruntime" in passed:
        shared = "paddle-trt" in failed
        return "TensorRT, or both routes to it" if shared else "TensorRT or its ONNX parser"
    elif "onnxruntime" in failed and "onnx-trt" in passed:
        causes.append("ONNX Runtime, or an ONNX model that TensorRT reads more leniently")
    elif failed & {"onnx-trt", "onnxruntime"} and outcomes.get("paddle-trt") in (PASS, *FAILURES):
        causes.append("Paddle2ONNX or the runtime behind it")
    if len(causes) > 1:
        return " and ".join(causes) + "; or else native Paddle, since no backend agrees with it"
    return "".join(causes)

"""TensorRT's errors, which it logs and does not raise."""

from __future__ import annotations

import sys
from functools import cache
from typing import Any

_NO_CARD = "CUDA driver version is insufficient"  # TensorRT-RTX adds this to any other error


@cache
def logger(trt: Any) -> Any:
    """It prints the errors, and keeps them in `errors`. TensorRT takes one logger a process."""

    def log(self: Any, severity: Any, message: str) -> None:
        if int(severity) <= int(trt.ILogger.ERROR) and _NO_CARD not in message:
            print(f"[TRT] [E] {message}", file=sys.stderr)
            self.errors.append(message)

    return type("Logger", (trt.ILogger,), {"log": log, "errors": []})()

"""The heavy arithmetic, which ONNX Runtime does one operator at a time."""

from __future__ import annotations

import importlib
import os
from functools import lru_cache
from typing import Any

import numpy as np

from ..data import Array, UnsupportedError
from .rules import single

_OPSET, _IR_VERSION = 20, 9


def operator(name: str, *inputs: Array | None, **attributes: Any) -> Array:
    """None is an input that is left out. Give a list attribute as a tuple."""
    feed = {str(n): np.ascontiguousarray(single(x)) for n, x in enumerate(inputs) if x is not None}
    dtypes = tuple(None if x is None else feed[str(n)].dtype for n, x in enumerate(inputs))
    return np.asarray(_session(name, dtypes, **attributes).run(None, feed)[0])


@lru_cache(256)
def _session(name: str, dtypes: tuple[Any, ...], **attributes: Any) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        runtime, helper = map(importlib.import_module, ("onnxruntime", "onnx.helper"))
    except ImportError:
        raise UnsupportedError(f"a {name}, which needs: pip install onnx onnxruntime") from None
    names = ["" if dtype is None else str(n) for n, dtype in enumerate(dtypes)]
    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), None)
        for name, dtype in zip(names, dtypes, strict=True)
        if name
    ]
    node = helper.make_node(name, names, ["out"], **attributes)
    graph = helper.make_graph([node], name, inputs, [helper.make_empty_tensor_value_info("out")])
    opsets = [helper.make_opsetid("", _OPSET)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
    options = runtime.SessionOptions()
    options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.enable_cpu_mem_arena = False
    return runtime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])

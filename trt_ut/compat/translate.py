"""A trial of an in-tree test as an ordinary case."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from ..core.case import Arrays, Case, ShapeRange, Tolerance
from ..core.program import DTYPES, Array, OpConfig
from ..core.schema import MAX_ELEMENTS, FieldError, check_size
from ..core.validate import validate
from .harness import Trial
from .programs import ProgramConfig, TensorConfig
from .quantize import quantized

_SMALL = 16


def op_under_test(program: ProgramConfig, module: str) -> tuple[str, int]:
    """The name that results go under, and the op's index. A fused pattern takes the module's."""
    types = [op.type for op in program.ops]
    named = [t for t in types if t == module] or [t for t in types if t.startswith(module)]
    main = [t for t in types if t != "cast"] or types
    if named or len(set(main)) == 1:
        name = (named or main)[0]
        return name, types.index(name)
    return module, 0


def translate(trial: Trial, subject: int, origin: str, *, outline: bool = False) -> Case:
    """Raises `FieldError` if no case can hold the trial.

    An outline's large tensors are zeros that take no memory; it serves for ranking.
    """
    program, config = trial.program, trial.config
    feed = {k: _array(program, k, t, outline, feed=True) for k, t in program.inputs.items()}
    weights = {k: _array(program, k, t, outline, feed=False) for k, t in program.weights.items()}
    ops = [
        OpConfig(
            op.type,
            {slot: list(names) for slot, names in op.inputs.items()},
            {slot: list(names) for slot, names in op.outputs.items()},
            {name: _attribute(name, value) for name, value in op.attrs.items()},
        )
        for op in program.ops
    ]
    batches = [array.shape[0] for array in feed.values() if array.ndim]
    case = Case(
        ops=ops,
        outputs=list(program.outputs),
        feeds=[feed],
        weights=weights,
        precision=config.precision.value,
        profile=fitted_profile(config.ranges, feed) if config.ranges else None,
        subject=subject,
        max_batch_size=None if config.ranges else max([config.max_batch_size, *batches]),
        output_dtypes={
            name: np.dtype(dtype).name
            for op, made in zip(program.ops, ops, strict=True)
            for name, dtype in (op.outputs_dtype or {}).items()
            if name in made.output_names
        },
        tolerance=Tolerance(trial.rtol, trial.atol, f"set by {origin}", flat=True),
        lod={
            name: [[int(offset) for offset in level] for level in tensor.lod]
            for name, tensor in program.inputs.items()
            if tensor.lod is not None
        },
        # Backends convert subgraphs of any size, which changes the counts of other settings.
        expected_nodes=None if config.min_subgraph_size else trial.nodes,
        declared_shapes={name: array.shape for name, array in feed.items()},
        note=origin,
    )
    validate(case)
    if not _inputs_are_traceable(case):
        case = replace(case, subject=0)
    return quantized(case) if trial.quant else case


def _array(
    program: ProgramConfig, name: str, tensor: TensorConfig, outline: bool, *, feed: bool
) -> Array:
    cast = name not in (program.no_cast_list or ())
    dtype = np.dtype(program.input_type if cast and program.input_type else tensor.dtype)
    if dtype.name not in DTYPES:
        raise FieldError(name, f"a case cannot hold a tensor of {dtype}")
    check_size(tensor.data.shape, name)
    if outline and tensor.data.size > _SMALL:
        return np.broadcast_to(np.zeros((), dtype), tensor.data.shape)
    rounded = feed and cast and dtype == np.float32  # the modules' tolerances count on it
    return (tensor.data.astype(np.float16) if rounded else tensor.data).astype(dtype, order="C")


def _attribute(name: str, value: Any) -> Any:
    def plain(item: Any) -> Any:
        item = item.item() if isinstance(item, np.generic) else item
        if not isinstance(item, bool | int | float | str):
            raise FieldError(name, f"a case cannot hold an attribute of {type(item).__name__}")
        return item

    value = value.tolist() if isinstance(value, np.ndarray) else value
    return [plain(item) for item in value] if isinstance(value, list | tuple) else plain(value)


def fitted_profile(ranges: dict[str, list[tuple[int, ...]]], feed: Arrays) -> dict[str, ShapeRange]:
    """One entry for each input, wide enough for its feed.

    Where they expect no engine, modules leave inputs out or keep the range of another program.
    """
    profile = {}
    for name, array in feed.items():
        ends = ranges.get(name, [])
        if not ends or any(len(end) != array.ndim for end in ends):
            ends = [array.shape] * 3
        sizes = list(zip(*ends, array.shape, strict=True))
        high = _within_limit(tuple(map(max, sizes)), tuple(map(max, ends[1], array.shape)))
        profile[name] = ShapeRange(tuple(map(min, sizes)), ends[1], high)
    return profile


def _within_limit(high: tuple[int, ...], needed: tuple[int, ...]) -> tuple[int, ...]:
    """Halve the room above `needed` until a case file may hold it. Dims that vary still do."""
    while math.prod(high) > MAX_ELEMENTS:
        lower = tuple((a + b + 1) // 2 for a, b in zip(high, needed, strict=True))
        if lower == high:
            break
        high = lower
    return high


def _inputs_are_traceable(case: Case) -> bool:
    """Features describe the subject's inputs by the feed or weight that each comes from."""
    try:
        for slot, names in case.op.inputs.items():
            for position in range(len(names)):
                case.input(slot, position)
    except KeyError:
        return False
    return True

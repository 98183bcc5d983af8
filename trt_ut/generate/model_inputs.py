"""A saved model as a case: its profile and feeds, from what the user gives or else by choice."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from ..core.blocks import every_op
from ..core.case import Case, ShapeRange, bounding_box
from ..core.errors import UsageError
from ..core.inference_yml import NAME, Stated
from ..core.pir import as_legacy
from ..core.program import Array
from ..core.saved import SavedModel
from ..core.schema import MAX_ELEMENTS, FieldError, check_size
from ..core.spelling import unknown_names
from ..core.validate import validate

_BATCH, _SEQUENCE, _IMAGE, _COLOURS = (1, 1, 2), (8, 16, 24), (64, 96, 128), (3, 3, 3)
# Of an op that indexes: the slot of the indices, and that of what they index.
_INDEXING = {
    "lookup_table": ("Ids", "W"),
    "lookup_table_v2": ("Ids", "W"),
    "gather": ("Index", "X"),
    "index_select": ("Index", "X"),
}
_KEEPING_VALUES = re.compile(r"cast|assign|(un)?squeeze2|reshape2|transpose2|slice|flatten\w*")


def model_case(
    model: SavedModel,
    shapes: Sequence[str],
    inputs: Sequence[str],
    seed: int,
    beside: Stated | None = None,
) -> Case:
    """`shapes` and `inputs` are the texts of --shape and --input, which come before `beside`."""
    beside = beside or Stated()
    values = _stated_values(beside, model)
    data = dict(pair for text in inputs for pair in _given_data(text, model))
    spans = {name: bounding_box(arrays) for name, arrays in data.items()}
    stated = dict(_given_shape(text, model) for text in shapes)
    spans = (spans | stated) or _stated_spans(beside, model)
    like = next(iter(spans.values()), None)
    spans = {k: spans.get(k) or _chosen_span(shape, like) for k, (_, shape) in model.inputs.items()}
    counts = {len(arrays) for arrays in data.values()}
    if len(counts) > 1:
        raise UsageError(f"--input: give as many arrays for each input, not {sorted(counts)}")
    leading = next(iter(data.values()), [])
    ends = ("max", "min") if data else ("opt", "max", "min")
    rng, feeds = np.random.default_rng(seed), []
    for point in (*range(len(leading)), *(ends if stated or not data else ())):
        feed = {}
        for name, span in spans.items():
            if isinstance(point, str):
                shape = getattr(span, point)
                given = _repeated(data[name][0], shape) if name in data else None
            else:
                given = data[name][point] if name in data else None
                shape = _following(span, leading[point].shape)
            if given is None and name in values:
                given = np.resize(values[name].get(point, values[name]["opt"]), shape)
            feed[name] = _random(model, name, shape, rng) if given is None else given
        feeds.append(feed | {k: a for k, a in _of_the_image(feed) if k not in (*data, *values)})
    computed = {name for op in model.ops for name in op.output_names}
    if computed.isdisjoint(model.outputs):
        raise UsageError("the model has no op to check: it gives back its inputs as they are")
    case = Case(
        ops=model.ops,
        outputs=[name for name in model.outputs if name in computed],
        feeds=feeds,
        weights=model.weights,
        profile=spans,
        output_dtypes=model.dtypes,
        declared_shapes={name: shape for name, (_, shape) in model.inputs.items()},
        graph=True,
    )
    try:
        if not model.flow:  # else only its parts are cases
            validate(case)
    except FieldError as error:
        raise UsageError(f"the model and its inputs do not fit together: {error}") from None
    return case


def shape_text(name: str, span: ShapeRange) -> str:
    """As --shape takes it."""
    dims = zip(span.min, span.opt, span.max, strict=True)
    return f"{name}=" + ",".join(str(a) if a == c else f"{a}:{b}:{c}" for a, b, c in dims)


def _check_name(flag: str, name: str, model: SavedModel) -> None:
    for problem in unknown_names("the model has no input", [name], model.inputs):
        raise UsageError(f"{flag}: {problem} Its inputs are {', '.join(model.inputs)}.")


def _check_shape(flag: str, name: str, shape: Sequence[int], model: SavedModel) -> None:
    declared = model.inputs[name][1]
    if len(shape) != len(declared):
        raise UsageError(f"{flag}: give {len(declared)} dims, as {name} is {list(declared)}")
    if any(own not in (-1, size) for own, size in zip(declared, shape, strict=True)):
        raise UsageError(f"{flag}: {name} is {list(declared)}, and only a dim of -1 may differ")
    try:
        check_size(tuple(shape), flag)
    except FieldError as error:
        raise UsageError(str(error)) from None


def _stated_spans(beside: Stated, model: SavedModel) -> dict[str, ShapeRange]:
    flag = f"{NAME}: trt_dynamic_shapes"
    for name, ends in (beside.shapes or {}).items():
        _check_name(flag, name, model)
        for shape in ends:
            _check_shape(flag, name, shape, model)
        if not all(low <= opt <= high for low, opt, high in zip(*ends, strict=True)):
            raise UsageError(f"{flag}: each dim of {name} needs min <= opt <= max")
    return {name: ShapeRange(*ends) for name, ends in (beside.shapes or {}).items()}


def _stated_values(beside: Stated, model: SavedModel) -> dict[str, dict[object, Array]]:
    flag, found = f"{NAME}: trt_dynamic_shape_input_data", {}
    for name, ends in (beside.values or {}).items():
        _check_name(flag, name, model)
        if not all(ends):
            raise UsageError(f"{flag}: {name} needs values for min, opt and max")
        arrays = [np.array(end).astype(model.inputs[name][0]) for end in ends]
        for array in arrays:
            _check_indices(flag, name, array, model)
        found[name] = dict[object, Array](zip(("min", "opt", "max"), arrays, strict=True))
    return found


def _check_indices(flag: str, name: str, array: Array, model: SavedModel) -> None:
    if (rows := _rows_indexed(model, name)) and not 0 <= array.min() <= array.max() < rows:
        raise UsageError(f"{flag}: {name} indexes a table, and must be from 0 to {rows - 1}")


def _given_shape(text: str, model: SavedModel) -> tuple[str, ShapeRange]:
    flag, (name, _, dims) = f"--shape {text}", text.rpartition("=")
    number = r"\s*[0-9]{1,9}\s*"
    parts = dims.strip("[]() ").split(",")
    if not name or not all(re.fullmatch(f"{number}(:{number}:{number})?", p) for p in parts):
        raise UsageError(f"{flag}: give NAME=DIMS, each a size or MIN:OPT:MAX, as in x=1:4:8,3,224")
    _check_name(flag, name.strip(), model)
    ends = [([int(size) for size in part.split(":")] * 3)[:3] for part in parts]
    if not all(0 < low <= opt <= high for low, opt, high in ends):
        raise UsageError(f"{flag}: each dim needs 1 <= MIN <= OPT <= MAX")
    low, opt, high = zip(*ends, strict=True)
    for shape in (low, high):
        _check_shape(flag, name.strip(), shape, model)
    return name.strip(), ShapeRange(low, opt, high)


def _given_data(text: str, model: SavedModel) -> Iterator[tuple[str, list[Array]]]:
    """NAME=FILE gives that input's feeds. An .npz alone gives one feed, by its arrays' names."""
    flag = f"--input {text}"
    name, _, file = ("", "", text) if Path(text).is_file() else text.partition("=")
    arrays = _loaded(flag, Path(file or text).expanduser())
    name = name if file else ""
    if not name and list(arrays) == [""] and len(model.inputs) > 1:
        raise UsageError(f"{flag}: give NAME=FILE. The inputs are {', '.join(model.inputs)}.")
    feeds = {name: [*arrays.values()]} if name else {k: [array] for k, array in arrays.items()}
    for key, each in feeds.items():
        _check_name(flag, own := key or next(iter(model.inputs)), model)
        dtype = model.inputs[own][0]
        for array in each:
            _check_shape(flag, own, array.shape, model)
            real = array.dtype.kind in "biuf"
            if not real or (dtype[0] != "f" and not np.array_equal(array.astype(dtype), array)):
                raise UsageError(f"{flag}: {own} is {dtype}, which cannot hold this {array.dtype}")
            _check_indices(flag, own, array, model)
        yield own, [array.astype(dtype) for array in each]


def _loaded(flag: str, path: Path) -> Mapping[str, Array]:
    try:
        if path.stat().st_size > 16 * MAX_ELEMENTS:
            raise UsageError(f"{flag}: the file is over the limit of 1 GiB")
        stored = np.load(path)
        arrays = {"": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except OSError as error:
        raise UsageError(f"{flag}: {error.strerror or error}") from None
    except (ValueError, EOFError, zipfile.BadZipFile):
        arrays = {}
    if not arrays or not all(isinstance(a, np.ndarray) and a.size for a in arrays.values()):
        raise UsageError(f"{flag}: give a whole .npy or .npz file of numbers, as numpy.save writes")
    return arrays


def _chosen_span(declared: Sequence[int], like: ShapeRange | None) -> ShapeRange:
    """A dim that varies follows the same dim of an input that the user gave."""
    ends: list[tuple[int, ...]] = []
    for axis, size in enumerate(declared):
        if size >= 0:
            ends.append((size,) * 3)
        elif like and axis < len(like.opt) and (not axis or len(like.opt) == len(declared)):
            ends.append((like.min[axis], like.opt[axis], like.max[axis]))
        else:
            spatial = _COLOURS if axis == 1 else _IMAGE
            ends.append(_BATCH if not axis else spatial if len(declared) == 4 else _SEQUENCE)
    return ShapeRange(*(tuple(each[end] for each in ends) for end in range(3)))


def _following(span: ShapeRange, leading: Sequence[int]) -> tuple[int, ...]:
    sizes = [*leading, *span.opt[len(leading) :]]
    return tuple(min(max(s, a), b) for s, a, b in zip(sizes, span.min, span.max, strict=False))


def _repeated(array: Array, shape: Sequence[int]) -> Array:
    ranges = (np.arange(new) % old for new, old in zip(shape, array.shape, strict=True))
    return np.asarray(array[np.ix_(*ranges)])


def _random(model: SavedModel, name: str, shape: Sequence[int], rng: np.random.Generator) -> Array:
    """Integers that index no table are 0 or 1, as a mask is. Half holds each float exactly."""
    dtype = model.inputs[name][0]
    if dtype.startswith("float"):
        return np.asarray(rng.normal(size=shape), np.float16).astype(dtype)
    return np.asarray(rng.integers(0, _rows_indexed(model, name) or 2, shape), dtype)


def _of_the_image(feed: Mapping[str, Array]) -> Iterator[tuple[str, Array]]:
    """The inputs by which PaddleDetection's models learn an image's size, for one not resized."""
    sides = next((array.shape[2:] for array in feed.values() if array.ndim == 4), None)
    for name, value in {"im_shape": sides, "im_size": sides, "scale_factor": (1, 1)}.items():
        if sides and name in feed and feed[name].shape[1:] == (2,):
            yield name, np.full(feed[name].shape, value, feed[name].dtype)


def _rows_indexed(model: SavedModel, name: str) -> int:
    """The fewest rows of a weight that the input's values index, or 0."""
    same, rows = {name}, []
    for op in map(as_legacy, every_op(model.ops)):
        main = op.inputs.get("X") or op.inputs.get("Input") or ()
        if _KEEPING_VALUES.fullmatch(op.type) and same.intersection(main):
            same.update(op.outputs.get("Out", ()))
        indices, table = (op.inputs.get(slot, [""])[0] for slot in _INDEXING.get(op.type, ("", "")))
        if indices in same and table in model.weights:
            rows.append(model.weights[table].shape[op.attrs.get("axis", op.attrs.get("dim", 0))])
    return min(rows, default=0)

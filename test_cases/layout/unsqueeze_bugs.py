"""The known bugs of unsqueeze2."""

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..causes import NEGATIVE_BATCH_AXIS, STATIC_BOOL


def _in_turn(axes: list[int], rank: int) -> list[int]:
    """Each axis counted from the front of the shape that it is inserted into."""
    return [axis % (rank + index + 1) for index, axis in enumerate(axes)]


def _axes(case: t.Case) -> list[int]:
    for slot in ("AxesTensor", "AxesTensorList"):
        if count := len(case.op.inputs.get(slot, ())):
            return [int(a) for i in range(count) for a in case.input(slot, i).arrays[0].ravel()]
    return list(case.attrs["axes"])


def _drops_tensor(case: t.Case) -> bool:
    return case.has("AxesTensorList") or (case.has("AxesTensor") and bool(case.attrs["axes"]))


def _fed(case: t.Case) -> bool:
    return case.has("AxesTensor") and not (_drops_tensor(case) or case.input("AxesTensor").weight)


def _exported_axes(case: t.Case) -> list[int]:
    """Where the exported model puts the new dims in its output."""
    rank, axes = case.input("X").rank, case.attrs["axes"] if _drops_tensor(case) else _axes(case)
    return [axis % (rank + len(axes)) for axis in axes] if _fed(case) else _in_turn(axes, rank)


def _collides(case: t.Case) -> bool:
    axes = _exported_axes(case)
    return len(set(axes)) < len(axes)


def _inserted(shape: tuple[int, ...], axes: list[int]) -> list[int]:
    sizes = list(shape)
    for axis in axes:
        sizes.insert(axis, 1)
    return sizes


def _gives_other_shape(case: t.Case, axes: list[int]) -> bool:
    x = case.input("X")
    right = _in_turn(_axes(case), x.rank)
    return any(_inserted(a.shape, right) != _inserted(a.shape, axes) for a in x.arrays)


def _wrong_shape(case: t.Case) -> bool:
    return not _collides(case) and _gives_other_shape(case, sorted(_exported_axes(case)))


def _converted_axes(case: t.Case) -> list[int]:
    """Where Paddle-TRT inserts dims. Empty if the teller declines the op."""
    axes = case.attrs["axes"]
    lowest_rank = min(map(len, case.input_shapes.values()), default=2)  # weights do not count
    accepted = case.dynamic or (lowest_rank > 1 and 0 not in axes)
    return _in_turn(axes, case.input("X").rank) if accepted else []


def _inserts_static_batch(case: t.Case) -> bool:
    return not case.dynamic and 0 in _converted_axes(case)


def _reshapes_static_bool(case: t.Case) -> bool:
    if case.dynamic or case.input("X").dtype != "bool":
        return False
    return bool(_converted_axes(case)) and not _inserts_static_batch(case)


def _converts_wrong_axes(case: t.Case) -> bool:
    axes = _converted_axes(case)
    return bool(axes) and not _inserts_static_batch(case) and _gives_other_shape(case, axes)


UNSQUEEZE2 = [
    *export_bugs(
        "unsqueeze2-axes-in-turn",
        "Paddle inserts the axes in turn, but Paddle2ONNX gives them to Unsqueeze at once.",
        {
            "build-error": lambda case: _collides(case) and not _fed(case),
            "run-error": lambda case: _collides(case) and _fed(case),
            "mismatch": lambda case: not _drops_tensor(case) and _wrong_shape(case),
        },
    ),
    *export_bugs(
        "unsqueeze2-axes-tensor",
        "Paddle2ONNX ignores AxesTensorList, and AxesTensor too if the attribute has axes.",
        {"mismatch": lambda case: _drops_tensor(case) and _wrong_shape(case)},
    ),
    *trt_bugs(
        "unsqueeze2-trt-static-batch",
        NEGATIVE_BATCH_AXIS,
        {"crash": _inserts_static_batch},
    ),
    *trt_bugs(
        "unsqueeze2-trt-axes-tensor",
        "The converter ignores AxesTensor and AxesTensorList, and reads the attribute.",
        {"mismatch": _converts_wrong_axes},
    ),
    *trt_bugs("unsqueeze2-trt-static-bool", STATIC_BOOL, {"crash": _reshapes_static_bool}),
]

import trt_ut as t

from ..bugs import export_bugs
from .draws import any_axis, list_argument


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


def _wrong_shape(case: t.Case) -> bool:
    def inserted(shape: tuple[int, ...], axes: list[int]) -> list[int]:
        sizes = list(shape)
        for axis in axes:
            sizes.insert(axis, 1)
        return sizes

    x = case.input("X")
    right, exported = _in_turn(_axes(case), x.rank), sorted(_exported_axes(case))
    return not _collides(case) and any(
        inserted(a.shape, right) != inserted(a.shape, exported) for a in x.arrays
    )


class TestUnsqueeze2(t.TrtLayerAutoScanTest):
    op = "unsqueeze2"
    known_bugs = [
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
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice(*["attribute"] * 60, "tensor", "list")
        x = draw(t.tensors(rank=(0, 5), dtypes=t.ANY_DTYPE))
        # Each axis counts in the shape that the ones before it have made.
        count = min(draw.choice(1, 1, 2, 2, 3), 6 - x.rank)
        axes = [any_axis(draw, x.rank + index + 1) for index in range(count)]
        decoy = [] if draw.flag(3) else [int(axes[0] % (x.rank + 1) == 0 and x.rank > 0)] * count
        names = ("axes", "AxesTensor", "AxesTensorList")
        return self.program(X=x, **list_argument(draw, form, names, axes, decoy))

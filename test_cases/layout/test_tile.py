import trt_ut as t

from ..bugs import export_bugs
from .copy_bugs import TILE
from .draws import list_argument, small_shape


def _surplus(case: t.Case) -> int:
    """How many more repeats than dims there are. A scalar is exported as rank 1."""
    return len(case.attrs["repeat_times"]) - max(case.input("X").rank, 1)


def _from_tensor(case: t.Case) -> bool:
    return case.has("RepeatTimes") or case.has("repeat_times_tensor")


class TestTile(t.TrtLayerAutoScanTest):
    op = "tile"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *export_bugs(
            "tile-unequal-ranks",
            "Tile needs one repeat a dim, and Paddle2ONNX pads only an attribute that is short.",
            {
                "build-error": lambda case: not _from_tensor(case) and _surplus(case) > 0,
                "run-error": lambda case: _from_tensor(case) and _surplus(case) != 0,
            },
        ),
        *TILE,
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice(*["attribute"] * 30, *["tensor"] * 4, "list")
        dtype, rank = draw(t.ANY_DTYPE), draw.choice(2, 1, 1, 2, 2, 3, 3, 3, 4, 4, 5, 0)
        length = min(max(rank + draw.choice(0, 0, 0, -1, -1, -2, 1, 1, 1, 2), 1), 6)
        most = 3 if max(rank, length) < 5 else 2
        counts = [min(draw.choice(1, 2, 2, 3), most) for _ in range(length)]
        repeats = [
            t.Dim(1, count, most) if form != "attribute" and draw.flag() else count
            for count in counts
        ]
        names = ("repeat_times", "RepeatTimes", "repeat_times_tensor")
        x = t.TensorConfig(tuple(small_shape(draw, rank)), dtype)
        return self.program(X=x, **list_argument(draw, form, names, repeats, [-1] * length))

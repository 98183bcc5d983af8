import trt_ut as t

from .draws import list_argument, small_shape


class TestTile(t.TrtLayerAutoScanTest):
    op = "tile"
    empty_cases = True
    non_finite_cases = True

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

import trt_ut as t

from .draws import any_axis, list_argument


class TestUnsqueeze2(t.TrtLayerAutoScanTest):
    op = "unsqueeze2"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice(*["attribute"] * 60, "tensor", "list")
        x = draw(t.tensors(rank=(0, 5), dtypes=t.ANY_DTYPE))
        # Each axis counts in the shape that the ones before it have made.
        count = min(draw.choice(1, 1, 2, 2, 3), 6 - x.rank)
        axes = [any_axis(draw, x.rank + index + 1) for index in range(count)]
        decoy = [] if draw.flag(3) else [int(axes[0] % (x.rank + 1) == 0 and x.rank > 0)] * count
        names = ("axes", "AxesTensor", "AxesTensorList")
        return self.program(X=x, **list_argument(draw, form, names, axes, decoy))

import trt_ut as t

from ..layout.draws import any_axis


class TestUnsqueezeInPlace(t.TrtLayerAutoScanTest):
    op = "pd_op.unsqueeze_"
    empty_cases = non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        x = draw(t.tensors(rank=(0, 5), dtypes=t.ANY_DTYPE))
        # Each axis counts in the shape that the ones before it have made.
        count = min(draw.choice(1, 1, 2, 2, 3), 6 - x.rank)
        axes = [any_axis(draw, x.rank + index + 1) for index in range(count)]
        given = t.constant(axes, weight=draw.flag()) if draw.flag(30) else axes
        return self.call(t.paddle._C_ops.unsqueeze_, x, given)

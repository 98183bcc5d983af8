import trt_ut as t

from .pointwise import NARROW, NUMBERS, PointwiseTest, draw_dtype


class TestScale(PointwiseTest):
    op = "scale"
    non_finite_cases = True
    dtypes = NUMBERS
    rare_dtypes = (*NARROW, "bool")

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        scale, bias = (
            draw.choice(1.0, 2.0, -3.0, 0.5, -1.75, 0.0),
            draw.choice(0.0, 1.0, -2.0, 0.75, -2.5),
        )
        if draw.flag(10):  # as a saved model has before each output
            scale, bias = 1.0, 0.0
        after, as_tensor = not draw.flag(), draw.flag(40)
        dtype, values = draw_dtype(draw, self.dtypes, self.rare_dtypes), t.Values()
        if dtype in NARROW:  # nothing may overflow, or be cast out of range
            scale, bias, values = abs(scale), abs(bias), t.Values(-40, 40)
        x = draw(t.tensors(dtypes=dtype, values=values))
        tensor = None
        if as_tensor:
            tensor = draw.operand(t.TensorConfig(draw.choice((1,), ()), "float32", t.Values(0, 3)))
        return self.program(X=x, ScaleTensor=tensor, scale=scale, bias=bias, bias_after_scale=after)

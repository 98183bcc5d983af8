import trt_ut as t

from .draws import broadcast_source, small_shape


class TestExpandAsV2(t.TrtLayerAutoScanTest):
    op = "expand_as_v2"
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, form = draw(t.ANY_DTYPE), draw.choice("both", "both", "y", "y", "y", "attribute")
        target = small_shape(draw, draw.choice(1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 0))
        x = t.TensorConfig(tuple(broadcast_source(draw, target)), dtype)
        if form == "attribute":
            return self.program(X=x, target_shape=target)
        y = t.TensorConfig(tuple(target), draw.choice(dtype, dtype, "float32", "int32"))
        # Paddle reads Y's shape only if the attribute holds a -1.
        sizes = [-1 if form == "y" and not draw.flag(4) else dim for dim in target]
        return self.program(X=x, Y=draw.operand(y, one_in=6), target_shape=sizes)

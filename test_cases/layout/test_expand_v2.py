import trt_ut as t

from ..versions import PADDLE_2
from .draws import Size, broadcast_source, list_argument, small_shape


class TestExpandV2(t.TrtLayerAutoScanTest):
    op = "expand_v2"
    empty_cases = not PADDLE_2
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice("attribute", "attribute", "tensor", "tensor", "list", "list", "list")
        dtype = draw(t.ANY_DTYPE)
        target = small_shape(draw, draw.choice(1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 0))
        source = broadcast_source(draw, target)
        sizes: list[Size] = list(target)
        for index in range(-len(source), 0):
            if draw.flag(2 if source[index] is target[index] else 8):
                sizes[index] = -1
        names = ("shape", "Shape", "expand_shapes_tensor")
        shape = list_argument(draw, form, names, sizes, [-1] * len(sizes) * (form == "list"))
        x = t.TensorConfig(tuple(source), dtype)
        return self.program(X=x, **shape)

"""The base of transpose and transpose2."""

import trt_ut as t

from .draws import small_shape


class Transpose(t.TrtLayerAutoScanTest):
    empty_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, keeps_batch, negative = draw(t.ANY_DTYPE), draw.flag(), draw.flag(40)
        rank = draw.choice(2, 1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 0)
        order = draw.axes(rank, rank, negative=False)
        if keeps_batch:
            order.sort(key=bool)
        if negative:
            order = [axis - rank * draw.flag() for axis in order]
        return self.program(X=t.TensorConfig(tuple(small_shape(draw, rank)), dtype), axis=order)

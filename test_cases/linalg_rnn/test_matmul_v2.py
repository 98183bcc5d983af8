import trt_ut as t

from ..versions import PADDLE_2
from .products import batch_dims, broadcast, factors, matrix, sides


class TestMatmulV2(t.TrtLayerAutoScanTest):
    op = "matmul_v2"
    large_cases = True
    empty_cases = not PADDLE_2
    quantized = {"X": None, "Y": -1}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        trans_x, trans_y = draw.flag(3), draw.flag(3)
        vectors = draw.choice(*[""] * 8, "x", "y", "xy")
        dtype = draw.choice(*["float32"] * 14, "int32", "int64", "float64")
        *batch, rows, inner, columns = sides(draw, batch_dims(draw))
        # Paddle's integer kernel writes past its output if a batch dim of 1 has to broadcast.
        ones = dtype.startswith("float")
        x = (
            (inner,)
            if "x" in vectors
            else matrix(broadcast(draw, batch, ones), rows, inner, trans_x)
        )
        y = (
            (inner,)
            if "y" in vectors
            else matrix(broadcast(draw, batch, ones), inner, columns, trans_y)
        )
        left, right = factors(draw, x, y, dtype)
        return self.program(X=left, Y=right, trans_x=trans_x, trans_y=trans_y)

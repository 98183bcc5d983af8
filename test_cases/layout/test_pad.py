import trt_ut as t

from .draws import small_shape


class TestPad(t.TrtLayerAutoScanTest):
    op = "pad"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, everywhere = draw(t.NUMERIC), draw.flag(30)
        value = draw.choice(-2.5, 100.0) if draw.flag(50) else 0.0
        rank = draw.choice(*(4, 4, 4, 2, 3, 5) * 4, 6, 6, 1)
        paddings = [
            draw.integer(0, 3) if everywhere or index >= 2 * rank - 4 else 0
            for index in range(2 * rank)
        ]
        x = t.TensorConfig(tuple(small_shape(draw, rank)), dtype)
        return self.program(X=x, paddings=paddings, pad_value=value)

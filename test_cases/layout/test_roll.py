import trt_ut as t

from .draws import integers


class TestRoll(t.TrtLayerAutoScanTest):
    op = "roll"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        flat, as_tensor, repeats = draw.flag(6), draw.flag(30), draw.flag(8)
        x = draw(t.tensors(rank=(1, 5), dtypes=t.NUMERIC))
        axes = [] if flat else draw.axes(x.rank, negative=draw.flag())
        axes += axes[:1] * repeats
        shifts = [draw.choice(1, 2, -1, -2, 3, 0, 7, -11) for _ in axes or [0]]
        if not as_tensor:
            return self.program(X=x, shifts=shifts, axis=axes)
        given = [t.Dim(shift - 1, shift, shift + 2) if draw.flag() else shift for shift in shifts]
        decoy = [] if draw.flag(3) else [shift + 1 for shift in shifts]
        return self.program(X=x, ShiftsTensor=integers(draw, given), shifts=decoy, axis=axes)

import trt_ut as t

from .draws import Size, small_shape


class TestSqueeze2(t.TrtLayerAutoScanTest):
    op = "squeeze2"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        form = draw.choice("ones", "ones", "ones", "ones", "any", "any", "all")
        dtype, repeats = draw(t.ANY_DTYPE), draw.flag(10)
        rank = draw.choice(2, 1, 2, 3, 3, 3, 4, 4, 4, 5, 6, 0)
        axes = draw.axes(rank)[: draw.choice(1, 1, 2, 3, 6)]
        if rank and draw.flag():
            axes = [-rank, *(axis for axis in axes[1:] if axis % rank)]  # the batch, from the end
        # A dim that is 1 in some feeds only would change the output's rank.
        shape: list[Size] = [1 if draw.flag(6) else dim for dim in small_shape(draw, rank, low=2)]
        # Paddle leaves a listed dim in place if it is not 1.
        for axis in axes[form == "any" :]:
            shape[axis] = 1
        axes += axes[:1] * repeats
        return self.program(
            X=t.TensorConfig(tuple(shape), dtype), axes=[] if form == "all" else axes
        )

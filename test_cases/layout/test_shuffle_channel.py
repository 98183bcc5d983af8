import trt_ut as t


class TestShuffleChannel(t.TrtLayerAutoScanTest):
    op = "shuffle_channel"
    empty_cases = True
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        # Paddle's CPU kernel copies 4 bytes an element, and leaves half of a float64 output unset.
        dtype, group = "float32", draw.choice(2, 3, 2, 3, 4, 1)
        batch, members, height, width = draw(t.shapes(rank=4))
        draw.never_empty(members)
        x = t.TensorConfig((batch, members * group, height, width), dtype)
        return self.program(X=x, group=group)

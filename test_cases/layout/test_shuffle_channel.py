import trt_ut as t


class TestShuffleChannel(t.TrtLayerAutoScanTest):
    op = "shuffle_channel"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype, group = draw(t.FLOAT), draw.choice(2, 3, 2, 3, 4, 1)
        batch, members, height, width = draw(t.shapes(rank=4))
        x = t.TensorConfig((batch, members * group, height, width), dtype)
        return self.program(X=x, group=group)

import trt_ut as t


class TestAnchorGenerator(t.TrtLayerAutoScanTest):
    op = "anchor_generator"
    outputs = ("Anchors", "Variances")
    empty_cases = True
    no_effect = {"negative values": "Only the input's shape is read."}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        return self.program(
            Input=draw(t.tensors(rank=4)),
            anchor_sizes=draw.choice([64.0], [32.0, 128.0], [24.0, 8.0, 100.0]),
            aspect_ratios=draw.choice([1.0], [0.5, 1.0, 2.0], [3.0, 0.25]),
            variances=draw.choice([1.0] * 4, [0.1, 0.2, 0.3, 0.4]),
            stride=draw.choice([16.0, 16.0], [8.0, 8.0], [4.0, 12.0], [16.0, 6.5]),
            offset=draw.choice(0.5, 0.0, 0.25, 1.0),
        )

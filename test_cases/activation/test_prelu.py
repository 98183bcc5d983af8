import trt_ut as t

from ..unary.pointwise import PointwiseTest


class TestPrelu(PointwiseTest):
    op = "prelu"

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        mode = draw.choice("all", "channel", "channel", "element")
        data_format, full_rank = draw.choice("NCHW", "NHWC"), draw.flag(4)
        weight = not draw.flag(8)
        least = {"all": 0, "element": 1, "channel": 2}[mode]
        x = draw(t.tensors((least, 5), self.dtypes))
        shape: list[int | t.Dim] = [1] * x.rank
        if mode == "element":
            shape[1:] = x.shape[1:]
        elif mode == "channel":
            channel = 1 if data_format == "NCHW" else -1
            shape[channel] = x.shape[channel]
            shape = shape if full_rank else [x.shape[channel]]
        elif not full_rank:
            shape = [] if draw.flag(4) else [1]
        alpha = t.TensorConfig(tuple(shape), x.dtype, weight=weight)
        return self.program(X=x, Alpha=alpha, mode=mode, data_format=data_format)

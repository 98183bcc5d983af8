import trt_ut as t

from ..bugs import export_bugs
from ..unary.pointwise import PointwiseTest


def _misplaces_slopes(case: t.Case) -> bool:
    x = case.input("X")
    if (case.attrs["mode"], case.attrs["data_format"]) != ("channel", "NHWC"):
        return False
    if x.rank < 3 or case.input("Alpha").rank > 1:
        return False
    return any(
        each.shape[-1] > 1 and (each.shape[1] != each.shape[-1] or (each < 0).any())
        for each in x.arrays
    )


class TestPrelu(PointwiseTest):
    op = "prelu"
    known_bugs = export_bugs(
        "prelu-channels-last",
        "The export ignores data_format, and lays the slopes along dim 1.",
        dict.fromkeys(("mismatch", "run-error"), _misplaces_slopes),
    )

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

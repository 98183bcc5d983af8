"""An op module as it was written for trt_ut 0.1."""

import trt_ut as t


class TestScale(t.TrtLayerAutoScanTest):
    op = "scale"
    no_effect = {"bias_after_scale": "The bias is 0."}
    tolerances = {"fp32": t.Tolerance(1e-4, 1e-6, "an example")}
    known_bugs = [
        t.KnownBug(
            backend="released",
            versions={"released": "<2"},
            outcome="mismatch",
            when=lambda case: case.attrs["scale"] < 0 and case.input("X").rank > 0,
            cause="It drops the sign.",
            case="known/negative.json",
        )
    ]

    def must_convert(self, case: t.Case) -> bool:
        return case.dynamic

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        scale = draw.choice(1.0, 2.0, -0.5, 3.0)
        x = draw(t.tensors(rank=(1, 3), dtypes="float32", values=t.Values(gap=0.25)))
        return self.program(X=x, scale=scale, bias=0.0)

import trt_ut as t

from ..bugs import trt_bugs
from .draws import small_shape


def _uses_padding_layer(case: t.Case) -> bool:
    """Zeros around the last two dims. In dynamic mode the rest goes to the generic plugin."""
    paddings = case.attrs["paddings"]
    return case.attrs["pad_value"] == 0 and len(paddings) >= 4 and not any(paddings[:-4])


def _gives_plugin_integers(case: t.Case) -> bool:
    integers = case.input("X").dtype.startswith("int")
    return case.dynamic and integers and not _uses_padding_layer(case)


def _gives_layer_integers(case: t.Case) -> bool:
    return _uses_padding_layer(case) and case.input("X").dtype.startswith("int")


class TestPad(t.TrtLayerAutoScanTest):
    op = "pad"
    empty_cases = True
    non_finite_cases = True
    known_bugs = [
        *trt_bugs(
            "pad-trt-low-rank",
            "Ranks 2 and 3 are not declined, though TensorRT's padding layer needs four dims.",
            {"crash": lambda case: _uses_padding_layer(case) and case.input("X").rank < 4},
        ),
        *trt_bugs(
            "pad-trt-integers",
            "The teller accepts integers, but the generic plugin has formats for floats only.",
            {"crash": _gives_plugin_integers},
        ),
        *trt_bugs(
            "pad-trt-layer-integers",
            "Integers are not declined, though TensorRT's padding layer refuses them.",
            {"crash": _gives_layer_integers},
        ),
    ]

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

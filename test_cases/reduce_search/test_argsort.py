import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..causes import PLUGIN_INTEGERS
from .search import narrowed


class TestArgsort(t.TrtLayerAutoScanTest):
    op = "argsort"
    outputs = ("Out", "Indices")
    known_bugs = [
        *export_bugs(
            "argsort-scalar",
            "Paddle2ONNX reads the size of an axis of a scalar, which has none.",
            {
                "crash": lambda case: not case.input("X").rank and case.attrs["descending"],
                "build-error": lambda case: (
                    not case.input("X").rank and not case.attrs["descending"]
                ),
            },
        ),
        *trt_bugs(
            "argsort-trt-integers",
            PLUGIN_INTEGERS,
            {"crash": lambda case: case.dynamic and case.input("X").dtype.startswith("int")},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        descending, cast = draw.flag(), draw.flag()
        x = draw(t.tensors(dtypes=t.NUMERIC))
        program = self.program(X=x, axis=draw.axis(x.rank), descending=descending)
        return narrowed(program) if cast else program

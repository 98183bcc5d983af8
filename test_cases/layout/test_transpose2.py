from ..bugs import export_bugs
from .transpose import Transpose, static_bool_bugs


class TestTranspose2(Transpose):
    op = "transpose2"
    known_bugs = [
        *export_bugs(
            "transpose2-negative-axis",
            "Paddle2ONNX copies negative axes into Transpose's perm.",
            {"build-error": lambda case: any(axis < 0 for axis in case.attrs["axis"])},
        ),
        *static_bool_bugs(op),
    ]

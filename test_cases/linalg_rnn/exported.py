"""Known bugs in the matrix products that Paddle2ONNX 1.x exports."""

import trt_ut as t

from ..bugs import export_bugs


def matmul_bugs(op: str, flag_x: str, flag_y: str) -> list[t.KnownBug]:
    """The flags are the names of the op's attributes that transpose X and Y."""

    def transposes_vector(case: t.Case) -> bool:
        flags = {"X": flag_x, "Y": flag_y}
        return any(case.attrs[flag] and case.input(slot).rank == 1 for slot, flag in flags.items())

    def mixes_types(case: t.Case) -> bool:
        x, y, scaled = case.attrs[flag_x], case.attrs[flag_y], case.attrs.get("alpha", 1) != 1
        mixed = x != y or (x and scaled)
        return mixed and case.input("X").dtype == "float64" and not transposes_vector(case)

    return [
        *export_bugs(
            f"{op}-transposed-vector",
            "Paddle2ONNX swaps the last two axes of a vector, and so writes out of bounds.",
            {"crash": transposes_vector},
        ),
        *export_bugs(
            f"{op}-float64",
            "Paddle2ONNX casts a transposed float64 operand to float32, but not what it meets.",
            {"build-error": mixes_types},
        ),
    ]

"""What the ops that make a tensor share."""

from typing import Any

import trt_ut as t

from ..dtypes import CODES

SHAPE_ONLY = "The op reads its input's shape, not its values."
PLACEMENT = "It says where the output is stored, not what it holds."


def fill_value(draw: t.Draw, dtype: str) -> dict[str, Any]:
    """The `value` and `str_value` attributes. Paddle prefers the text where there is one."""
    if dtype == "bool":
        return {"value": draw.choice(0.0, 1.0), "str_value": ""}
    # Six decimal places do not hold the last three numbers.
    value = draw.choice(1.0, 0.0, 2.5, -1.75, -7.0, 300.0, 0.0012345678, 1e-7, -3.3e-6)
    special = ("inf", "-inf", "1e-07") if dtype.startswith("float") else ()
    text = draw.choice("3", "-2.5", "1e2", *special) if draw.flag(3) else ""
    return {"value": value, "str_value": text}


def narrowed(program: t.ProgramConfig, dtype: str) -> t.ProgramConfig:
    """The program with a 64-bit output cast to 32 bits, which an engine can return as it is."""
    if not dtype.endswith("64"):
        return program
    return program.then("cast", in_dtype=CODES[dtype], out_dtype=CODES[dtype.replace("64", "32")])


def combined(
    program: t.ProgramConfig, op: str, shape: tuple[int | t.Dim, ...], dtype: str
) -> t.ProgramConfig:
    """The program's output as an operand of `op`, beside an input, so that an engine is built."""
    values = t.Values(gap=0.125, large=60)
    x = t.TensorConfig(shape, dtype.replace("64", "32"), values, keep_dtype=True)
    return narrowed(program, dtype).then("logical_xor" if dtype == "bool" else op, "Y", X=x)

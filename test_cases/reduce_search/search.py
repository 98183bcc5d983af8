"""What the ops that return indices share."""

from dataclasses import replace

import trt_ut as t

from ..dtypes import CODES
from ..sizes import any_rank, with_long_axis
from ..versions import PADDLE_2

MOSTLY_FLOAT = ("float32",) * 14 + ("int32", "int64", "float64")


def narrowed(program: t.ProgramConfig) -> t.ProgramConfig:
    """Cast the last output, the int64 indices, to int32, which every engine can return itself."""
    indices_first = replace(program, outputs=program.outputs[::-1])
    return indices_first.then("cast", in_dtype=CODES["int64"], out_dtype=CODES["int32"])


class ArgExtremumTest(t.TrtLayerAutoScanTest):
    large_cases = True
    empty_cases = not PADDLE_2

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        keepdims, flatten = draw.flag(), draw.flag(12)
        result = draw.choice("int32", "int32", "int32", "cast", "int64")
        x = draw(t.tensors(dtypes=MOSTLY_FLOAT))
        # Paddle-TRT declines an axis of 0, so a second draw makes it rarer.
        axis = draw.axis(x.rank) or draw.axis(x.rank)
        if not x.rank and result == "int32":
            axis = 0  # for -1, Paddle's check that the indices fit int32 reads outside the shape
        x = with_long_axis(draw, x, axis)
        draw.never_empty(*(x.shape if flatten or not x.rank else [x.shape[axis]]))
        dtype = CODES.get(result, CODES["int64"])
        program = self.program(X=x, axis=axis, keepdims=keepdims, flatten=flatten, dtype=dtype)
        return narrowed(program) if result == "cast" else program

    def must_convert(self, case: t.Case) -> bool:
        x, along_an_axis = case.input("X"), case.attrs["axis"] != 0 and not case.attrs["flatten"]
        return case.dynamic and x.rank > 0 and x.dtype.startswith("float") and along_an_axis


class TopKTest(t.TrtLayerAutoScanTest):
    outputs = ("Out", "Indices")

    def top_k(
        self, draw: t.Draw, dtype: str, rank: int, along: int, **attrs: object
    ) -> t.ProgramConfig:
        from_tensor, cast, long = draw.flag(3), not draw.flag(3), draw.flag(25)
        most = draw.choice(3, 2, 4, 1, 5)
        shape: list[int | t.Dim] = list(draw(t.shapes(rank)))
        if long and rank in (1, 2) and not from_tensor:
            # TensorRT's own layer has a limit on k, which Paddle has not.
            most, shape = 4000, [2] * rank
        if rank:
            shape[along] = draw(t.dims(most, most + 4))
            draw.never_empty(shape[along])
        else:
            most = 1
        k, given = most, None
        if from_tensor:
            draw.never_empty(*shape)  # Paddle would leave the result's shape unknown
            count = t.Dim(1, draw.integer(min(2, most), most), most)
            k, given = 1, draw.operand(any_rank(draw, t.constant(count)), one_in=2)
        program = self.program(
            X=t.TensorConfig(tuple(shape), dtype), K=given, k=k, outputs=None, **attrs
        )
        if rank == 1 and not cast and draw.flag():
            # An engine's output loses a surplus last dim of 1, so only a further op shows one.
            return program.then("shape", "Input")
        return narrowed(program) if cast else program

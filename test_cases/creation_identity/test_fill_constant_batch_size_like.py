import trt_ut as t

from ..dtypes import CODES
from ..layout.exported import export_bugs
from .fill import PLACEMENT, SHAPE_ONLY, fill_value


class TestFillConstantBatchSizeLike(t.TrtLayerAutoScanTest):
    op = "fill_constant_batch_size_like"
    known_bugs = export_bugs(
        "fill_constant_batch_size_like-infinity",
        "Paddle2ONNX reads a str_value of inf or -inf as 0.",
        {"mismatch": lambda case: "inf" in case.attrs["str_value"]},
    )
    no_effect = {"force_cpu": PLACEMENT, "negative values": SHAPE_ONLY}

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice(*["float32"] * 40, "int32", "int32", "int64", "float64", "bool")
        x = draw(t.tensors(rank=(1, 4), dtypes=("float32",) * 40 + ("int32",)))
        shape = [draw.integer(1, 4) for _ in range(draw.integer(1, 4))]
        position = draw.integer(0, len(shape) - 1)
        shape[position] = draw.choice(-1, shape[position])
        return self.program(
            Input=x,
            shape=shape,
            input_dim_idx=draw.integer(0, x.rank - 1),
            output_dim_idx=position,
            dtype=CODES[dtype],
            force_cpu=draw.flag(8),
            **fill_value(draw, dtype),
        )

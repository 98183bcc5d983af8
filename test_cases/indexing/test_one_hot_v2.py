from dataclasses import replace

import trt_ut as t

from ..bugs import export_bugs, trt_bugs
from ..dtypes import CODES


def _converts_depth_tensor(case: t.Case) -> bool:
    declined = case.attrs["allow_out_of_range"] or case.attrs["dtype"] == CODES["float64"]
    return case.dynamic and case.has("depth_tensor") and not declined


class TestOneHotV2(t.TrtLayerAutoScanTest):
    op = "one_hot_v2"
    no_effect = {
        "allow_out_of_range": "Paddle's CPU kernel rejects an index out of range either way.",
        "negative values": "Paddle rejects a negative index.",
    }
    known_bugs = [
        *export_bugs(
            "one_hot_v2-scalar",
            "Paddle2ONNX hands a scalar to OneHot, which takes none.",
            {
                "build-error": lambda case: (
                    not case.input("X").rank and not case.attrs["allow_out_of_range"]
                )
            },
        ),
        *trt_bugs(
            "one_hot_v2-trt-depth-tensor",
            "The reshaped depth_tensor takes its source's name, which TensorRT refuses.",
            {"crash": _converts_depth_tensor},
        ),
    ]

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        from_tensor, allow = draw.flag(3), draw.flag(10)
        dtype = draw.choice(*["float32"] * 6, *["int32"] * 4, "int64", "float64")
        depth = draw(t.dims(1, 8))
        x = t.TensorConfig(draw(t.shapes(rank=(0, 4))), draw(t.INDEX_DTYPES), t.Indices(depth))
        given = None
        if from_tensor:
            given = draw.operand(t.constant(depth))
            given = replace(given, shape=()) if draw.flag(5) else given
        return self.program(
            X=x,
            depth_tensor=given,
            depth=draw.choice(-1, depth.max + 1) if given else depth,
            dtype=CODES[dtype],
            allow_out_of_range=allow,
        )

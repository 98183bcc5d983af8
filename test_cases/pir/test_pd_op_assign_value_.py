import math

import numpy as np

import trt_ut as t


class TestAssignValueInPlace(t.TrtLayerAutoScanTest):
    op = "pd_op.assign_value_"
    no_effect = dict.fromkeys(("negative values", "changing shapes"), "The op reads no input.")

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        dtype = draw.choice("float32", "float32", "int32", "int64", "bool", "float64")
        shape = tuple(draw.integer(1, 3) for _ in range(draw.choice(1, 2, 3, 0)))
        steps = draw.choice(1, -4, 300) + draw.choice(1, -3) * np.arange(math.prod(shape))
        values = {"b": steps % 2, "i": steps, "f": steps / 8}[dtype[0]].astype(dtype)
        output = t.TensorConfig(shape, dtype, keep_dtype=True)
        return self.call(t.paddle.assign, values.reshape(shape), output)

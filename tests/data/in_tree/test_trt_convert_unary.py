"""Two ops in one module, in the style of Paddle's in-tree harness."""

import itertools

import numpy as np
import paddle.inference as paddle_infer
from program_config import ProgramConfig, TensorConfig
from trt_layer_auto_scan_test import SkipReasons, TrtLayerAutoScanTest


class UnaryTest(TrtLayerAutoScanTest):
    def is_program_valid(self, program_config):
        return self.width != 7

    def sample_program_configs(self):
        for op, self.width in itertools.product(("abs", "sqrt"), (3, 5, 6, 7)):
            node = {
                "op_type": op,
                "op_inputs": {"X": ["x"]},
                "op_outputs": {"Out": ["y"]},
                "op_attrs": {},
            }
            x = TensorConfig(data_gen=lambda: np.random.rand(2, self.width).astype(np.float32))
            yield ProgramConfig(self.generate_op_config([node]), {}, {"x": x}, ["y"])

    def sample_predictor_configs(self, program_config):
        self.dynamic_shape = self.DynamicShapeParam({}, {}, {}, False)
        self.trt_param.precision = paddle_infer.PrecisionType.Float32
        program_config.set_input_type(np.float32)
        yield self.create_inference_config(), (0, 3), 1e-5
        ends = [{"x": [batch, self.width], "y": [1, 1]} for batch in (1, 4, 2)]
        self.dynamic_shape = self.DynamicShapeParam(*ends, False)
        yield self.create_inference_config(), (1, 2), 1e-5
        self.trt_param.precision = paddle_infer.PrecisionType.Half
        program_config.set_input_type(np.float16)
        yield self.create_inference_config(), (1, 2), (1e-3, 2e-3)
        self.trt_param.precision = paddle_infer.PrecisionType.Int8
        yield self.create_inference_config(), (1, 2), 0.1

    def test(self):
        self.add_skip_case(lambda *_: self.width == 6, SkipReasons.TRT_NOT_SUPPORT, "six is out")
        self.run_test()

    def test_pir(self):
        self.run_test(run_pir=True)

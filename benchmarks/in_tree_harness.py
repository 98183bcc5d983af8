"""Runs Paddle's own harness on its own modules, and prints its comparisons by op as JSON.

Run it in a copy of Paddle's test/ir/inference, where that harness leaves its cache folders. Two
things differ from Paddle's CI: the baseline runs on the CPU, and each op stops after its number of
comparisons. One counts if its config expects an engine, whether or not it passes.
"""

import argparse
import contextlib
import importlib
import json
import sys
import unittest
from collections import Counter
from typing import Any

MODULES = {
    "gather_nd": "test_trt_convert_gather_nd",
    "conv2d": "test_trt_convert_conv2d",
    "reduce_sum": "test_trt_convert_reduce",
    "fill_any_like": "test_trt_convert_fill_any_like",
}


class Enough(KeyboardInterrupt):
    """The one kind of exception that neither the harness nor unittest swallows."""


def counting(test: type, op: str, wanted: int, counts: Counter[str]) -> type:
    class Counting(test):
        expects_engine = False

        def is_program_valid(self, program: Any) -> bool:
            has_op = any(each.type == op for each in program.ops)
            return has_op and super().is_program_valid(program)

        def create_inference_config(self, use_trt: bool = True) -> Any:
            config = super().create_inference_config(use_trt)
            if not use_trt:
                config.disable_gpu()
            return config

        def sample_predictor_configs(self, program: Any) -> Any:
            for config, nodes, tolerance in super().sample_predictor_configs(program):
                if counts[op] >= wanted:
                    raise Enough
                self.expects_engine = nodes[0] > 0
                yield config, nodes, tolerance

        def assert_tensors_near(self, *arguments: Any) -> None:
            counts[op] += self.expects_engine
            super().assert_tensors_near(*arguments)

    return Counting


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wanted", type=json.loads, help="comparisons by op, as a JSON object")
    wanted, counts = parser.parse_args().wanted, Counter[str]()
    sys.path.insert(0, ".")
    for op, name in MODULES.items():
        module = importlib.import_module(name)
        result = unittest.TestResult()
        tests = [
            test
            for test in vars(module).values()
            if isinstance(test, type) and test.__module__ == name
        ]
        with contextlib.suppress(Enough):
            for test in tests:
                # Not conv2d's test_quant, which would spend its time and compare nothing.
                counting(test, op, wanted[op], counts)("test").run(result)
        if not counts[op]:
            sys.exit(f"nothing was compared for {op}\n" + "".join(e for _, e in result.errors[:1]))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()

"""The CPU time of a case on pir-network, for the same module in both dialects.

python benchmarks/dialects.py SOURCE
"""

import argparse
import random
from pathlib import Path

import psutil

import trt_ut as t
from trt_ut.core.options import Options
from trt_ut.execute.executor import Executor
from trt_ut.generate.choices import Tape, play
from trt_ut.targets.op_module import OpTarget

BACKEND, ROUNDS = "pir-network", 3
SMALL, LARGE = t.shapes((1, 4)), (t.Dim(1, 2, 3), 96, 28, 28)
CASES = {"small": 200, "large": 20}


def roll(test, draw, x):
    shifts, axis = [draw.integer(1, 3)], [draw.integer(0, x.rank - 1)]
    if test.op == "roll":
        return test.program(X=x, shifts=shifts, axis=axis)
    return test.call(t.paddle.roll, x, shifts=shifts, axis=axis)


def softmax(test, draw, x):
    axis = draw.axis(x.rank)
    if test.op == "softmax":
        return test.program(X=x, axis=axis)
    return test.call(t.paddle.nn.functional.softmax, x, axis=axis)


def module(op, program, size):
    def sample_program(test, draw):
        return program(test, draw, t.TensorConfig(draw(SMALL) if size == "small" else LARGE))

    members = {"op": op, "sample_program": sample_program, "__module__": __name__}
    return type("Test", (t.TrtLayerAutoScanTest,), members)


def cpu_seconds():
    this = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (this, *this.children(recursive=True)))


def milliseconds(executor, test, count, seed):
    """From drawing a case to its verdict."""
    start = cpu_seconds()
    build = OpTarget(test, Options(seed=seed)).candidates().build
    drawn = play(build, (Tape((), random.Random(f"{seed} {n}")) for n in range(count)))
    judged = sum(executor.judge(case, BACKEND).outcome.judged for _, case in drawn)
    return 1000 * (cpu_seconds() - start) / judged


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    options = Options(backend=(BACKEND,), paddle_source=str(parser.parse_args().source.absolute()))
    with Executor(options) as executor:
        for program in (roll, softmax):
            for size, count in CASES.items():
                ops = (program.__name__, f"pd_op.{program.__name__}")
                tests = [module(op, program, size) for op in ops]
                times = [
                    [milliseconds(executor, test, count, seed) for test in tests]
                    for seed in range(ROUNDS + 1)
                ]
                legacy, pir = (sum(each[1:]) / ROUNDS for each in zip(*times, strict=True))
                print(
                    f"{ops[0]}, {size}: {legacy:.1f} ms, {pir:.1f} ms in PIR, {pir / legacy:.2f}x"
                )


if __name__ == "__main__":
    main()

"""Whether each stored bug of the ONNX route, buried among other ops, reduces to its one op."""

import argparse
from dataclasses import replace

import numpy as np

from trt_ut.authoring.loading import suite_modules
from trt_ut.bugs.entry import Entry
from trt_ut.bugs.store import built_in_entries
from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.options import Options
from trt_ut.core.program import OpConfig
from trt_ut.execute.executor import Executor
from trt_ut.triage.reduce import Reducer

BACKEND = "onnxruntime"


def buried(case: Case, count: int) -> Case:
    """A program of `count` ops. Those before the bug hand its input on unchanged, and those after
    it hide no wrong value. A third are in a branch of their own."""
    spare = count - len(case.ops)
    first, last = next(iter(case.feeds[0])), case.outputs[-1]
    moving = [("unsqueeze2", {"axes": [0]}), ("assign", {}), ("squeeze2", {"axes": [0]})]
    if not case.feeds[0][first].ndim:
        moving = [("assign", {})] * 3
    before = _chain(first, "before", moving * (spare // 9))
    after = _chain(last, "after", [("assign", {})] * (spare // 3))
    mixing = [("tanh", {}), ("scale", {"scale": 1.5, "bias": 0.25}), ("softmax", {"axis": -1})]
    beside = _chain("beside", "beside", (mixing * spare)[: spare - len(before) - len(after)])
    side = np.random.default_rng(0).normal(size=(len(case.feeds), 2, 3)).astype(np.float16)
    own = [op.renamed({first: before[-1].output_names[0]}) for op in case.ops]
    return replace(
        case,
        ops=[*beside[: len(beside) // 2], *before, *own, *beside[len(beside) // 2 :], *after],
        outputs=[*case.outputs[:-1], after[-1].output_names[0], beside[-1].output_names[0]],
        feeds=[
            {**feed, "beside": each.astype(np.float32)}
            for feed, each in zip(case.feeds, side, strict=True)
        ],
        profile={**case.ranges, "beside": ShapeRange(*[(2, 3)] * 3)},
        graph=True,
        subject=0,
    )


def _chain(start: str, prefix: str, steps: list[tuple[str, dict]]) -> list[OpConfig]:
    names = [start, *(f"{prefix}_{index}" for index in range(len(steps)))]
    return [
        OpConfig(op, {"X": [names[index]]}, {"Out": [names[index + 1]]}, attrs)
        for index, (op, attrs) in enumerate(steps)
    ]


def stored_bugs() -> list[Entry]:
    entries = [e for op in suite_modules() for e in built_in_entries(op) if BACKEND in e.backends]
    return list(
        {entry.path: entry for entry in entries if entry.signature.outcome.failure}.values()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ops", type=int, default=12)
    parser.add_argument("--every", type=int, default=1, help="take every N-th bug")
    given = parser.parse_args()
    named, runs, total = 0, [], 0
    with Executor(Options(backend=(BACKEND,))) as executor:

        def judge(case: Case):
            return executor.judge(case, BACKEND)

        for entry in stored_bugs()[:: given.every]:
            if not judge(case := entry.pinned_case()).failed:
                continue  # a bug of other versions
            total += 1
            if not (verdict := judge(buried(case, given.ops))).failed:
                print(f"{entry.path.name}: {verdict.outcome} once buried. {verdict.detail}")
                continue
            culprit = Reducer(verdict, judge, executor.trace, (), 60).run().culprit
            runs.append(culprit.runs)
            named += culprit.ops == [entry.op]
            if culprit.ops != [entry.op]:
                print(f"{entry.path.name}: reduced to {culprit.ops}")
    print(f"{named} of {total} reduce to their one op, in {np.median(runs):g} runs at the median")
    print(f"and {max(runs)} at most")


if __name__ == "__main__":
    main()

"""A failing case among many ops that hide nothing, for what must find it again."""

from dataclasses import replace

import numpy as np

from trt_ut.core.case import Case, ShapeRange
from trt_ut.core.program import OpConfig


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

"""Saves the models beside it: Paddle 3 each as .json, and Paddle 2.6 as .pdmodel."""

from pathlib import Path

import numpy as np
import paddle
from paddle import nn
from paddle.static import InputSpec

NEW = paddle.__version__ > "3"


class Branch(nn.Layer):
    """A batch of over two takes the first branch."""

    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)

    def forward(self, x):
        h = self.first(x)
        if paddle.shape(x)[0] > 2:  # noqa: SIM108
            h = nn.functional.softmax(self.second(h))
        else:
            h = paddle.tanh(h)
        return h + x


class Loop(nn.Layer):
    """A recurrence with a branch in it, a list, and a tensor that it changes in place."""

    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(4, 4)

    def forward(self, x):
        h, total, states, step = x[:, 0], paddle.ones([1]), [], paddle.zeros([], "int32")
        while step < x.shape[1]:
            h = paddle.tanh(self.cell(h) + x[:, step] * total)
            if h.sum() > 0:
                h = nn.functional.softmax(h, 0) - 0.4
                paddle.assign(total * 0.5, total)
            states.append(h)
            step += 1
        first, stacked = states[0], paddle.stack(states, 1) * 3
        if NEW:
            first = first + states.pop().mean()
        return stacked, paddle.concat(states, 1), states[-1] - first, total + 1


class Endless(nn.Layer):
    def forward(self, x):
        while x.sum() < 1e9:
            x = paddle.sin(x)
        return x


class Printing(nn.Layer):
    def forward(self, x):
        if x.sum() > 1e9:
            x = paddle.static.Print(x)
        return x + 1


for make in (Branch, Loop, Endless, Printing):
    paddle.seed(0)
    inputs = [InputSpec([None, None, 4] if make is Loop else [None, 4], name="x")]
    (model := make()).eval()
    prefix = Path(__file__).with_name("new" if NEW else "old")
    if make is Loop:  # what the Python itself computes
        x = paddle.randn([2, 9, 4])
        prefix.mkdir(exist_ok=True)
        np.savez(prefix / "loop.npz", *(each.numpy() for each in (x, *model(x))))
    static = paddle.jit.to_static(model, inputs, full_graph=True)
    paddle.jit.save(static, str(prefix / make.__name__.lower()))
for info in prefix.glob("*.info"):
    info.unlink()
for file in prefix.glob("*.pdmodel"):  # without the call stacks, which are most of it
    program = paddle.base.core.ProgramDesc(file.read_bytes())
    for block in map(program.block, range(program.num_blocks())):
        for index in range(block.op_size()):
            block.op(index).remove_attr("op_callstack")
    file.write_bytes(program.serialize_to_string())

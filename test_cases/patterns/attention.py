"""The parts of multi-head attention."""

from typing import Any

import trt_ut as t

from .pattern import Graph


class Attention:
    def __init__(self, graph: Graph, *head_sizes: int) -> None:
        self.graph, self.batch, self.length = graph, graph.batch(), graph.tokens()
        self.heads, self.head_size = graph.size(2, 1, 3), graph.size(*(head_sizes or (4, 8, 16)))
        self.hidden, self.factor = self.heads * self.head_size, self.head_size**-0.5

    def input(self) -> str:
        return self.graph.input(self.batch, self.length, self.hidden)

    def product(self, x: str, y: str, *, turned: bool = False) -> str:
        return self.graph.op("matmul_v2", x, y, trans_x=False, trans_y=turned)

    def linear(self, x: str, rows: int, columns: int, *, bias: bool = True) -> str:
        """The weights are small enough that softmax does not saturate."""
        weight = self.graph.weight(rows, columns, values=lambda feed: t.Values()(feed) / rows**0.5)
        out = self.product(x, weight)
        return self.graph.add(out, self.graph.weight(columns), axis=2) if bias else out

    def project(self, x: str, rows: int = 0, *, bias: bool = True) -> str:
        """To [batch, heads, length, head size]."""
        out = self.linear(x, rows or self.hidden, self.hidden, bias=bias)
        out = self.graph.reshape(out, 0, 0, self.heads, self.head_size)
        return self.graph.transpose(out, 0, 2, 1, 3)

    def scaled(self, x: str) -> str:
        return self.graph.op("scale", x, scale=self.factor, bias=0.0, bias_after_scale=True)

    def masked(self, scores: str) -> str:
        rows: Any = self.graph.draw.choice((self.heads, self.length), (1, 1))
        return self.graph.add(scores, self.graph.input(self.batch, *rows, self.length))

    def attend(self, scores: str, v: str) -> str:
        """Back to [batch, length, hidden]."""
        out = self.product(self.graph.op("softmax", scores, axis=-1), v)
        return self.graph.reshape(self.graph.transpose(out, 0, 2, 1, 3), 0, 0, self.hidden)

    def unmasked(self, q: str, k: str, v: str) -> str:
        return self.attend(self.scaled(self.product(q, k, turned=True)), v)

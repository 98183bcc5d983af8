"""What the fusion patterns share."""

from collections.abc import Sequence
from typing import Any

import trt_ut as t

Size = int | t.Dim


class Graph:
    """Builds a program. A tensor is its name."""

    def __init__(self, draw: t.Draw) -> None:
        self.draw = draw
        self._ops: list[t.OpConfig] = []
        self._tensors: dict[str, t.TensorConfig] = {}
        # With equal sizes, an axis that a pass mistakes still fits, and shows in the values.
        self._common = draw.choice(None, 2, 3, 4)

    def size(self, *options: int) -> int:
        own = self.draw.choice(*(options or (2, 3, 4, 5)))
        return self._common if self._common and not options else own

    def batch(self) -> t.Dim:
        return t.Dim(1, self.size(), 6)

    def input(self, *shape: Size, dtype: str = "float32", values: Any = None) -> str:
        return self._add("x", t.TensorConfig(shape, dtype, values or t.Values(large=8)))

    def weight(self, *shape: Size, dtype: str = "float32", values: Any = None) -> str:
        return self._add("w", t.TensorConfig(shape, dtype, values or t.Values(large=2), True))

    def _add(self, prefix: str, tensor: t.TensorConfig) -> str:
        self._tensors[name := f"{prefix}{len(self._tensors)}"] = tensor
        return name

    def ops(
        self, op: str, inputs: dict[str, str | list[str]], slots: Sequence[str], **attrs: Any
    ) -> list[str]:
        """Add an op with these output slots. A slot that repeats holds several tensors."""
        names = [f"{op}{len(self._ops)}{'_' * index}" for index in range(len(slots))]
        outputs = {
            slot: [n for n, s in zip(names, slots, strict=True) if s == slot] for slot in slots
        }
        listed = {slot: [each] if isinstance(each, str) else each for slot, each in inputs.items()}
        self._ops.append(t.OpConfig(op, listed, outputs, attrs))
        return names

    def op(self, op: str, x: str | list[str], y: str | None = None, /, **attrs: Any) -> str:
        """Add an op that maps X, and perhaps Y, to Out."""
        return self.ops(op, {"X": x, **({"Y": y} if y else {})}, ["Out"], **attrs)[0]

    def add(self, x: str, y: str, axis: int = -1) -> str:
        return self.op("elementwise_add", x, y, axis=axis)

    def reshape(self, x: str, *shape: int) -> str:
        return self.op("reshape2", x, shape=list(shape))

    def transpose(self, x: str, *axes: int) -> str:
        return self.op("transpose2", x, axis=list(axes))

    def conv(self, x: str, channels: int, filters: int, layout: str = "NCHW") -> str:
        kernel = self.draw.choice(1, 3)
        inputs: dict[str, Any] = {
            "Input": x,
            "Filter": self.weight(filters, channels, kernel, kernel),
        }
        return self.ops(
            "conv2d",
            inputs,
            ["Output"],
            strides=[1, 1],
            paddings=[kernel // 2] * 2,
            dilations=[1, 1],
            groups=1,
            padding_algorithm="EXPLICIT",
            data_format=layout,
        )[0]

    def batch_norm(self, x: str, channels: int, layout: str = "NCHW") -> str:
        inputs: dict[str, Any] = {slot: self.weight(channels) for slot in ("Scale", "Bias", "Mean")}
        inputs |= {"X": x, "Variance": self.weight(channels, values=t.Values(low=2**-4, high=4))}
        epsilon = self.draw.choice(1e-5, 1e-4)
        return self.ops(
            "batch_norm", inputs, ["Y"], epsilon=epsilon, is_test=True, data_layout=layout
        )[0]

    def layer_norm(self, x: str, size: int, axis: int) -> str:
        inputs: dict[str, Any] = {"X": x, "Scale": self.weight(size), "Bias": self.weight(size)}
        slots = ["Y", "Mean", "Variance"]
        return self.ops("layer_norm", inputs, slots, begin_norm_axis=axis, epsilon=1e-5)[0]

    def group_norm(self, x: str, channels: int) -> str:
        inputs: dict[str, Any] = {"X": x} | {s: self.weight(channels) for s in ("Scale", "Bias")}
        attrs = {"groups": channels // self.size(4, 8, 2), "epsilon": 1e-5, "data_layout": "NCHW"}
        return self.ops("group_norm", inputs, ["Y", "Mean", "Variance"], **attrs)[0]

    def image(self) -> tuple[t.Dim, int, int, int]:
        """An NCHW shape for the plugins, which pack channels by eight."""
        return self.batch(), self.size(8, 16, 64), self.size(), self.size()

    def tokens(self) -> t.Dim:
        return t.Dim(1, self.size(), 8)

    def wide(self) -> int:
        """Too many features for split_layernorm_to_math_ops_pass, which would take the op first."""
        return self.size(136, 129, 256)

    def program(self, *outputs: str) -> t.ProgramConfig:
        return t.ProgramConfig(self._ops, self._tensors, outputs)


class Pattern(t.TrtLayerAutoScanTest):
    """`op` is the name of a pass, and `rewritten` builds a graph that it changes."""

    pattern = True

    def rewritten(self, graph: Graph) -> str:
        """Returns the output."""
        raise NotImplementedError

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        graph = Graph(draw)
        return graph.program(self.rewritten(graph))

import trt_ut as t

from ..versions import PADDLE_2


class TestStack(t.TrtLayerAutoScanTest):
    op = "stack"
    outputs = ("Y",)
    empty_cases = not PADDLE_2
    non_finite_cases = True

    def sample_program(self, draw: t.Draw) -> t.ProgramConfig:
        repeats = draw.flag(6)
        if draw.flag(40):
            return self._of_sizes(draw)
        first = draw(t.tensors(rank=(0, 4), dtypes=t.ANY_DTYPE))
        parts = [first]
        for _ in range(draw.choice(1, 1, 1, 2, 2, 3, 0)):
            part = draw.operand(t.TensorConfig(first.shape, first.dtype), one_in=5)
            parts.insert(0 if draw.flag(3) else len(parts), part)
        return self.program(X=parts + [first] * repeats, axis=draw.axis(first.rank + 1))

    def _of_sizes(self, draw: t.Draw) -> t.ProgramConfig:
        """The way in which models make a shape: a stack of scalars, each a size of a tensor."""
        x = draw(t.tensors(rank=(2, 4), dtypes="float32"))
        sizes = {f"size{dim}": dim for dim in draw.axes(x.rank, least=2, negative=False)}
        ops = [t.OpConfig("shape", {"Input": ["x"]}, {"Out": ["shape"]})]
        for name, dim in sizes.items():
            attrs = {"axes": [0], "starts": [dim], "ends": [dim + 1], "decrease_axis": [0]}
            ops.append(t.OpConfig("slice", {"Input": ["shape"]}, {"Out": [name]}, attrs))
        stack = t.OpConfig(self.op, {"X": list(sizes)}, {"Y": ["y"]}, {"axis": draw.axis(1)})
        return t.ProgramConfig([*ops, stack], {"x": x}, ["y"], subject=len(ops))

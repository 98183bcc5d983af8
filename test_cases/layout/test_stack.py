import trt_ut as t

from ..bugs import trt_bugs
from ..causes import ENTERING_SCALAR
from ..versions import PADDLE_2


def _of_slices(case: t.Case) -> bool:
    first = case.input("X")
    sliced = any(op.type == "slice" and first.name in op.output_names for op in case.ops)
    return case.dynamic and sliced and not first.rank


def _shapes_reshape(case: t.Case) -> bool:
    return any(case.op.output_names[0] in op.inputs.get("Shape", ()) for op in case.ops)


def _leaves_as_row(case: t.Case) -> bool:
    """Scalars of shape [1] stack to [n, 1], which the engine op trims, or on axis -1 to [1, n]."""
    return case.attrs["axis"] == -1 and len(case.op.inputs["X"]) > 1 and not _shapes_reshape(case)


def _scalar_enters(case: t.Case) -> bool:
    first = case.input("X")
    return case.usage == "split-before" and not (first.rank or first.weight or first.computed)


class TestStack(t.TrtLayerAutoScanTest):
    op = "stack"
    outputs = ("Y",)
    empty_cases = not PADDLE_2
    non_finite_cases = True
    known_bugs = [
        *trt_bugs(
            "stack-trt-sizes",
            "slice gives a scalar the shape [1] in the engine, so a stack of such scalars has a "
            "dim too many.",
            {
                "mismatch": lambda c: (
                    _of_slices(c) and _leaves_as_row(c) and c.usage != "split-after"
                ),
                "run-error": lambda c: (
                    _of_slices(c) and _leaves_as_row(c) and c.usage == "split-after"
                ),
                "build-error": lambda c: _of_slices(c) and _shapes_reshape(c),
            },
        ),
        *trt_bugs(
            "stack-trt-entering-scalar",
            ENTERING_SCALAR,
            {"mismatch": lambda case: _scalar_enters(case) and _leaves_as_row(case)},
        ),
    ]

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

"""Small seeded networks, at least one of each kind of layer, in TensorRT 8's calls.

On a GPU, `python tests/networks.py FILE.npz` records what their engines give.
"""

import itertools
import sys
from functools import partial

import numpy as np

from trt_ut.network.logger import logger

NETWORKS = {}
NAMES = {"float32": "FLOAT", "float16": "HALF", "int32": "INT32", "bool": "BOOL"}


class Maker:
    """A network with its feed. `add("unary", ...)` calls `add_unary`, and sets the settings."""

    def __init__(self, trt, builder, seed):
        self.trt, self.network, self.feed = trt, builder.create_network(1), {}
        self.rng = np.random.default_rng(seed)

    def input(self, values):
        values = np.asarray(values)
        values = values.astype({"f": "float32", "i": "int32", "b": "bool"}[values.dtype.kind])
        self.feed[name := f"in{len(self.feed)}"] = values
        return self.network.add_input(name, self.dtype(values.dtype.name), values.shape)

    def dtype(self, name):
        return getattr(self.trt.DataType, NAMES[name])

    def floats(self, *shape, low=-2, high=2):
        return self.input(self.rng.uniform(low, high, shape))

    def integers(self, *shape, low=-9, high=10):
        return self.input(self.rng.integers(low, high, shape))

    def bools(self, *shape):
        return self.input(self.rng.random(shape) < 0.5)

    def weights(self, *shape):
        return self.rng.uniform(-1, 1, shape).astype("float32")

    def constant(self, values, dtype="int32"):
        values = np.array(values, dtype)
        return self.network.add_constant(values.shape, values.ravel()).get_output(0)

    def add(self, kind, *arguments, inputs=None, output=0, **settings):
        layer = getattr(self.network, f"add_{kind}")(*arguments)
        for name, value in settings.items():
            setattr(layer, name, value)
        for index, tensor in (inputs or {}).items():
            layer.set_input(index, tensor)
        return layer.get_output(output)

    def cast(self, tensor, dtype):
        layer = self.network.add_identity(tensor)
        layer.set_output_type(0, self.dtype(dtype))
        layer.get_output(0).dtype = self.dtype(dtype)
        return layer.get_output(0)

    def made(self, name):
        outputs = NETWORKS[name](self, self.trt)
        for tensor in outputs if isinstance(outputs, list) else [outputs]:
            tensor.dtype = tensor.dtype  # or TensorRT 8.5 may keep its first guess
            self.network.mark_output(tensor)
        return self.network


def on_an_engine(trt, builder, name):
    """The maker, its network, and the outputs in order."""
    from polygraphy.backend.trt import TrtRunner, engine_from_bytes

    network, config = (maker := Maker(trt, builder, 0)).made(name), builder.create_builder_config()
    config.clear_flag(trt.BuilderFlag.TF32)
    if "float16" in name:
        config.set_flag(trt.BuilderFlag.FP16)
    config.add_optimization_profile(builder.create_optimization_profile())
    plan = builder.build_serialized_network(network, config)
    assert plan is not None, logger(trt).errors[-1:]
    with TrtRunner(engine_from_bytes(bytes(plan))) as runner:
        outputs = runner.infer(maker.feed)
        ends = (network.get_output(index).name for index in range(network.num_outputs))
        return maker, network, [np.array(outputs[end]) for end in ends]


def each(**options):
    """Registers a network for every combination of the options."""

    def register(function):
        for values in itertools.product(*options.values()):
            name = "-".join([function.__name__, *(str(v).replace(" ", "") for v in values)])
            NETWORKS[name] = partial(function, **dict(zip(options, values, strict=True)))

    return register


ACTIVATIONS = """RELU SIGMOID TANH LEAKY_RELU ELU SELU SOFTSIGN SOFTPLUS CLIP HARD_SIGMOID
SCALED_TANH THRESHOLDED_RELU""".split()
UNARY = """EXP LOG SQRT RECIP ABS NEG SIN COS TAN SINH COSH ASIN ACOS ATAN ASINH ACOSH ATANH CEIL
FLOOR ERF SIGN ROUND""".split()
PADDINGS = ["EXPLICIT_ROUND_DOWN", "EXPLICIT_ROUND_UP", "SAME_UPPER", "SAME_LOWER"]


@each(kind=ACTIVATIONS)
def activation(m, trt, kind):
    return m.add("activation", m.floats(24), getattr(trt.ActivationType, kind), alpha=0.4, beta=1.3)


@each(op=UNARY)
def unary(m, trt, op):
    x = m.input([*m.rng.uniform(-2, 2, 20), -1.5, -0.5, 0.5, 2.5])
    return m.add("unary", x, getattr(trt.UnaryOperation, op))


@each(op="SUM PROD MAX MIN SUB DIV POW FLOOR_DIV EQUAL GREATER LESS".split())
def of_floats(m, trt, op):
    a = m.input([[-1.5, 0.0, 2.0, 0.5], [1.0, -2.0, 3.5, -0.25]])
    b = m.input([[2.0, -1.0, 2.0, 0.75]])
    return m.add("elementwise", a, b, getattr(trt.ElementWiseOperation, op))


@each(op="SUM PROD MAX MIN SUB DIV FLOOR_DIV EQUAL GREATER LESS".split())
def of_integers(m, trt, op):
    a, b = m.integers(5, 4), m.input([[2, -3, 4, -1]])
    return m.add("elementwise", a, b, getattr(trt.ElementWiseOperation, op))


@each(op=["AND", "OR", "XOR", "EQUAL"])
def of_bools(m, trt, op):
    both = m.add("elementwise", m.bools(4, 4), m.bools(4, 1), getattr(trt.ElementWiseOperation, op))
    return m.add("unary", both, trt.UnaryOperation.NOT)


@each()
def select(m, trt):
    return m.add("select", m.bools(3, 4), m.floats(3, 1), m.floats(1, 4))


@each()
def parametric_relu(m, trt):
    return m.add("parametric_relu", m.floats(2, 3, 4), m.constant(m.weights(1, 3, 1), "float32"))


@each(mode=["UNIFORM", "CHANNEL", "ELEMENTWISE"])
def scale(m, trt, mode):
    count = {"UNIFORM": 1, "CHANNEL": 3, "ELEMENTWISE": 24}[mode]
    weights = m.weights(count), m.weights(count), np.full(count, 2, "float32")
    return m.add("scale", m.floats(2, 3, 2, 4), getattr(trt.ScaleMode, mode), *weights)


@each(to=["int32", "float16", "bool"])
def cast(m, trt, to):
    return m.cast(m.input([-2.7, -0.5, 0.0, 0.3, 1.9, 2049.0]), to)


@each()
def shuffle(m, trt):
    x, orders = m.floats(2, 3, 4), {"first_transpose": (0, 2, 1), "second_transpose": (2, 0, 1)}
    sizes = m.add("gather", m.add("shape", x), m.constant([2, 0, 1]), 0)
    return [
        m.add("shuffle", x, reshape_dims=(0, -1, 2), **orders),
        m.add("shuffle", x, inputs={1: sizes}),
    ]


@each()
def concatenation(m, trt):
    return m.add("concatenation", [m.floats(2, 3), m.floats(2, 1)], axis=1)


@each(mode=["DEFAULT", "WRAP", "CLAMP", "FILL", "REFLECT"])
def slice_(m, trt, mode):
    x, fill = m.floats(3, 5), {4: m.constant(7, "float32")} if mode == "FILL" else {}
    if mode == "DEFAULT":
        return m.add("slice", x, (0, 0), (2, 3), (1, -2), inputs={1: m.constant([1, 4])})
    sampled = getattr(trt.SampleMode, mode)
    return m.add("slice", x, (-2, -3), (7, 6), (1, 2), mode=sampled, inputs=fill)


@each()
def padding(m, trt):
    return m.add("padding_nd", m.floats(1, 2, 3, 4), (1, -1), (2, 1))


@each(dtype=["float32", "int32"])
def fill(m, trt, dtype):
    layer = m.network.add_fill((), trt.FillOperation.LINSPACE)
    given = m.add("shape", m.floats(5)), m.constant(3, dtype), m.constant([-2], dtype)
    for index, tensor in enumerate(given):
        layer.set_input(index, tensor)
    layer.set_output_type(0, m.dtype(dtype))
    return layer.get_output(0)


@each(mode=["DEFAULT", "ELEMENT", "ND"], low=[0, -3])
def gather(m, trt, mode, low):
    x, indices = m.floats(3, 4), m.integers(3, 2, low=low, high=3)
    return m.add("gather_v2", x, indices, getattr(trt.GatherMode, mode), axis=int(mode != "ND"))


@each(mode=["ELEMENT", "ND"])
def scatter(m, trt, mode):
    indices, updates = m.input([[2], [0]]), m.floats(2, 3 if mode == "ND" else 1)
    return m.add("scatter", m.floats(3, 3), indices, updates, getattr(trt.ScatterMode, mode))


@each(op=["MAX", "MIN"])
def top_k(m, trt, op):
    layer = m.network.add_topk(m.floats(2, 6, 3), getattr(trt.TopKOperation, op), 2, 1 << 1)
    return [layer.get_output(0), layer.get_output(1)]


@each(axis=[-1, 0])
def one_hot(m, trt, axis):
    return m.add(
        "one_hot", m.input([[0, 3, -1], [2, 4, 1]]), m.constant([2, 5]), m.constant(4), axis
    )


@each()
def non_zero(m, trt):
    return m.add("non_zero", m.bools(3, 4))


@each(op=["SUM", "PROD", "MAX", "MIN", "AVG"], kind=["floats", "integers"])
def reduce(m, trt, op, kind):
    x = getattr(m, kind)(2, 5, 3)
    return m.add("reduce", x, getattr(trt.ReduceOperation, op), 0b101, op != "SUM")


@each()
def softmax(m, trt):
    return m.add("softmax", m.floats(2, 3, 4), axes=1 << 1)


@each(op=["NONE", "TRANSPOSE", "VECTOR"])
def matrix_multiply(m, trt, op):
    other = m.floats(*{"NONE": (1, 4, 5), "TRANSPOSE": (2, 5, 4), "VECTOR": (2, 4)}[op])
    operations = trt.MatrixOperation
    return m.add(
        "matrix_multiply", m.floats(2, 3, 4), operations.NONE, other, getattr(operations, op)
    )


@each()
def einsum(m, trt):
    return m.add("einsum", [m.floats(2, 3, 4), m.floats(4, 2)], "bij,jb->ib")


@each(kind=["convolution", "deconvolution"], mode=PADDINGS, dilation=[1, 2])
def convolution(m, trt, kind, mode, dilation):
    return m.add(
        *(f"{kind}_nd", m.floats(2, 4, 7, 8), 6, (3, 2), m.weights(72), m.weights(6)),
        num_groups=2,
        stride_nd=(2, 3),
        dilation_nd=(dilation, 1),
        pre_padding=(1, 0),
        post_padding=(0, 1),
        padding_mode=getattr(trt.PaddingMode, mode),
    )


@each(kind=["MAX", "AVERAGE", "AVERAGE-with-padding"], mode=PADDINGS, dims=[2, 3])
def pooling(m, trt, kind, mode, dims):
    x, own = m.floats(2, 2, *(7, 6, 5)[:dims]), getattr(trt.PoolingType, kind.partition("-")[0])
    return m.add(
        *("pooling_nd", x, own, (3, 2, 2)[:dims]),
        stride_nd=(2, 3, 2)[:dims],
        pre_padding=(1, 1, 0)[:dims],
        post_padding=(0, 1, 0)[:dims],
        padding_mode=getattr(trt.PaddingMode, mode),
        average_count_excludes_padding="-" not in kind,
    )


@each(mode=["NEAREST", "LINEAR", "CUBIC"], way=["ALIGN_CORNERS", "ASYMMETRIC", "HALF_PIXEL"])
def resize(m, trt, mode, way):
    x, rounding = m.floats(1, 2, 5, 6), trt.ResizeRoundMode
    settings = {
        "resize_mode": getattr(trt.InterpolationMode, mode),
        "coordinate_transformation": getattr(trt.ResizeCoordinateTransformation, way),
    }
    return [
        m.add("resize", x, scales=(1, 1, 1.5, 0.7), **settings),
        m.add("resize", x, shape=(1, 2, 1, 11), nearest_rounding=rounding.HALF_UP, **settings),
        m.add("resize", x, inputs={1: m.constant([1, 2, 9, 4])}, **settings),
    ]


@each(mode=["NEAREST", "LINEAR", "CUBIC"], outside=["FILL", "CLAMP", "REFLECT"])
def grid_sample(m, trt, mode, outside):
    x, grid = m.floats(2, 2, 4, 5), m.floats(2, 3, 4, 2)
    settings = {
        "interpolation_mode": getattr(trt.InterpolationMode, mode),
        "sample_mode": getattr(trt.SampleMode, outside),
    }
    return [m.add("grid_sample", x, grid, align_corners=each, **settings) for each in (True, False)]


@each(kind=["CONCATENATE", "REVERSE", "LAST_VALUE"])
def loop(m, trt, kind):
    loop, count = m.network.add_loop(), m.constant(4)
    loop.add_trip_limit(count, trt.TripLimit.COUNT)
    row = loop.add_iterator(m.floats(3, 4), 1, kind == "REVERSE").get_output(0)
    state = loop.add_recurrence(m.floats(3))
    total = m.add("elementwise", state.get_output(0), row, trt.ElementWiseOperation.SUM)
    state.set_input(1, total)
    if kind == "LAST_VALUE":
        return loop.add_loop_output(state.get_output(0), trt.LoopOutput.LAST_VALUE).get_output(0)
    end = loop.add_loop_output(total, getattr(trt.LoopOutput, kind), 1)
    end.set_input(1, count)
    return end.get_output(0)


@each(taken=[True, False])
def conditional(m, trt, taken):
    branch = m.network.add_if_conditional()
    branch.set_condition(m.input(taken))
    x = branch.add_input(m.floats(4)).get_output(0)
    ways = (m.add("unary", x, op) for op in (trt.UnaryOperation.NEG, trt.UnaryOperation.ABS))
    return branch.add_output(*ways).get_output(0)


if __name__ == "__main__":
    import tensorrt

    shared = tensorrt.Builder(logger(tensorrt))
    outputs = {name: on_an_engine(tensorrt, shared, name)[2] for name in NETWORKS}
    np.savez(sys.argv[1], **{f"{k} {n}": a for k in outputs for n, a in enumerate(outputs[k])})

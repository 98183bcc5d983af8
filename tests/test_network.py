"""The network package: each kind of layer against TensorRT's engines, its rules, and listings."""

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from networks import NETWORKS, Maker, on_an_engine

from trt_ut.backends.gpus import visible_gpus
from trt_ut.network.data import NetworkError, UnsupportedError
from trt_ut.network.evaluate import Evaluator
from trt_ut.network.layers import FUNCTIONS
from trt_ut.network.listing import Listing
from trt_ut.network.logger import logger
from trt_ut.network.read import read
from trt_ut.network.rtx import as_tensorrt_8

# TensorRT 8.5 has none of these. test_onnx_network.py holds them against ONNX Runtime.
LATER_LAYERS = {"CUMULATIVE", "NORMALIZATION", "SQUEEZE", "UNSQUEEZE"}


@pytest.fixture(scope="module")
def rtx():
    trt = as_tensorrt_8(pytest.importorskip("tensorrt_rtx", reason="needs the rtx extra"))
    builder = trt.Builder(logger(trt))
    return lambda: Maker(trt, builder, 0)


@pytest.fixture(scope="module")
def real():
    if not visible_gpus():
        pytest.skip("needs an NVIDIA GPU")
    trt = pytest.importorskip("tensorrt", reason="needs the trt or the pir extra")
    return trt, trt.Builder(logger(trt))


def assert_evaluates_to(maker, network, outputs):
    evaluated = Evaluator(read(maker.trt, network)).run(maker.feed).values()
    for ours, theirs in zip(evaluated, outputs, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.gpu
@pytest.mark.parametrize("name", NETWORKS)
def test_a_layer_gives_what_its_engine_gives(real, name):
    assert_evaluates_to(*on_an_engine(*real, name))


def test_on_rtx_each_layer_gives_what_an_engine_of_tensorrt_8_gave(rtx):
    recorded, kinds = np.load(ROOT / "tests/data/engine_outputs.npz"), set()
    for name in NETWORKS:
        network = (maker := rtx()).made(name)
        outputs = [recorded[f"{name} {index}"] for index in range(network.num_outputs)]
        assert_evaluates_to(maker, network, outputs)
        kinds |= {layer.kind for layer in read(maker.trt, network).layers}
    assert set(FUNCTIONS) - kinds == {*LATER_LAYERS, "IDENTITY"}  # which is a cast here


def finished(maker, tensor):
    maker.network.mark_output(tensor)
    return read(maker.trt, maker.network)


def varying(maker, *shape):
    """An input whose sizes TensorRT cannot check before it runs."""
    tensor = maker.floats(*shape)
    tensor.shape = [-1] * len(shape)
    return tensor


def added(m, a, b):
    return m.add("elementwise", a, b, m.trt.ElementWiseOperation.SUM)


REFUSED = {
    "nbDims == y.nbDims": lambda m: added(m, m.floats(2, 3), m.floats(3)),
    "same input types": lambda m: added(m, m.floats(3), m.integers(3)),
    "do not broadcast": lambda m: added(m, varying(m, 2), varying(m, 3)),
    "reads out of bounds": lambda m: m.add("slice", varying(m, 3), (1,), (3,), (1,)),
    "change the volume": lambda m: m.add("shuffle", varying(m, 5), reshape_dims=(2, -1)),
    "negative axis": lambda m: m.add("shuffle", m.floats(2, 3), first_transpose=(-1, 0)),
    "differ outside": lambda m: m.add("concatenation", [varying(m, 2, 3), m.floats(2, 2)], axis=0),
    "k is out of range": lambda m: m.add("topk", varying(m, 2, 3), m.trt.TopKOperation.MAX, 4, 2),
    "window is larger": lambda m: m.add(
        "pooling_nd", varying(m, 1, 1, 2, 2), m.trt.PoolingType.MAX, (3, 3)
    ),
}


@pytest.mark.parametrize("problem", REFUSED)
def test_what_tensorrt_refuses_is_an_error_of_that_layer(rtx, problem):
    output = REFUSED[problem](maker := rtx())
    with pytest.raises(NetworkError, match=problem) as raised:
        Evaluator(finished(maker, output)).run(maker.feed)
    assert raised.value.layer.name == maker.network.get_layer(maker.network.num_layers - 1).name


def test_half_rounds_where_a_type_says_so_and_needs_the_builders_flag(rtx):
    m = rtx()
    m.network.mark_output(m.cast(m.cast(m.input([2049.0, 1e5]), "float16"), "float32"))
    config = m.network.builder.create_builder_config()
    with pytest.raises(NetworkError, match="no FP16 flag"):
        Evaluator(read(m.trt, m.network, config))
    config.set_flag(m.trt.BuilderFlag.FP16)
    (output,) = Evaluator(read(m.trt, m.network, config)).run(m.feed).values()
    assert output.tolist() == [2048, np.inf]


def test_an_unknown_layer_is_named(rtx):
    network = finished(m := rtx(), m.add("lrn", m.floats(1, 3, 2, 2), 3, 1.0, 0.5, 1.0))
    with pytest.raises(UnsupportedError, match="the layer LRN"):
        Evaluator(network).run(m.feed)


def test_a_network_that_is_too_deep_for_recursion(rtx):
    x = (m := rtx()).input([1.0])
    for _ in range(3000):
        x = added(m, x, m.constant([1], "float32"))
    network = finished(m, x)
    assert [*Evaluator(network).run(m.feed).values()] == [3001]
    assert len(Listing(network).text(10).splitlines()) == 11


def polynomial(m, terms, order=None, *, padded=False):
    """The sum of these constants and an input. The constants are made in the given order."""
    x = m.floats(2)
    made = {i: m.constant([terms[i]], "float32") for i in order or range(len(terms))}
    for index in range(len(terms)):
        x = added(m, x, made[terms.index(terms[index]) if padded else index])
        if padded:
            x.name = f"sum{index}"
            m.add("shuffle", x)
    return Listing(finished(m, x))


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.data())
def test_the_digest_follows_what_is_computed_and_not_how_it_was_written(rtx, data):
    terms = data.draw(st.lists(st.integers(0, 3), min_size=1, max_size=5))
    order = data.draw(st.permutations(range(len(terms))))
    plain = polynomial(rtx(), terms)
    assert polynomial(rtx(), terms, order, padded=True).digest == plain.digest
    terms[data.draw(st.integers(0, len(terms) - 1))] = 9
    other = polynomial(rtx(), terms)
    assert other.digest != plain.digest
    assert any(line.startswith("+") and "weights=[9.0]" in line for line in other.diff(plain))


def test_no_two_of_the_seeded_networks_have_one_digest(rtx):
    def digest(name):
        maker = rtx()
        return Listing(read(maker.trt, maker.made(name))).digest

    fed_otherwise = [name for name in NETWORKS if name.endswith(("--3", "-False"))]
    assert len({digest(name) for name in NETWORKS}) == len(NETWORKS) - len(fed_otherwise)

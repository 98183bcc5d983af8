"""Whose fault an error in a converter is, and the baseline of Paddle 3's converters."""

import runpy

import pytest

from trt_ut import DeclinedError
from trt_ut.backends.paddle.pir.errors import BlockedError, ConversionError, explained

OBJECTS = """
network, tensor = (type(n, (), {"__module__": "tensorrt"})() for n in ("Network", "ITensor"))
attrs = dict
def map_dtype():
    raise TypeError("Unsupported dtype: FLOAT64")
"""


def raised_by(folder, line, logged=""):
    (file := folder / "math.py").write_text(f"{OBJECTS}def converter():\n    {line}\nconverter()\n")
    with pytest.raises(Exception) as caught:
        runpy.run_path(file, run_name="paddle.tensorrt.impls.math")
    return explained(caught.value, {"axis"}, "8.5", logged)


@pytest.mark.parametrize(
    ("line", "kind", "words"),
    [
        ("network.add_cast()", BlockedError, "TensorRT 8.5 has no add_cast"),
        ("tensor.numpy()", ConversionError, "no attribute 'numpy' (math.py, in converter)"),
        ("list(attrs().get('axis'))", BlockedError, "axis is no attribute"),
        ("list(attrs().get('perm'))", ConversionError, "TypeError"),
        ("map_dtype()", DeclinedError, "takes no float64"),
        ("raise ValueError('Unsupported dtype bool')", ConversionError, "dtype bool"),
    ],
)
def test_an_error_blocks_declines_or_blames_the_converter(tmp_path, line, kind, words):
    error = raised_by(tmp_path, line)
    assert type(error) is kind and words in str(error)


def test_tensorrts_own_error_is_given_for_what_follows_from_it(tmp_path):
    assert str(raised_by(tmp_path, "len(None)", "ranks differ")) == "ranks differ"


def test_a_moved_attribute_excuses_no_earlier_error_and_none_of_tensorrts(tmp_path):
    earlier = raised_by(tmp_path, "len(None)\n    attrs().get('axis')")
    (other := tmp_path / "other").mkdir()
    logged = raised_by(other, "list(attrs().get('axis'))", "ranks differ")
    assert type(earlier) is type(logged) is ConversionError

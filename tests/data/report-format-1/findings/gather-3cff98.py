"""Paddle Inference with TensorRT, checked against native Paddle on the CPU.

Run it with python, without arguments. It fails as FINDING says while the fault exists.
"""

import json
import os
import signal
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

FINDING = 'gather: mismatch: out has shape [3, 1, 3, 3, 4], not [3, 3, 3, 4] (feed 0)'

os.environ["FLAGS_enable_pir_api"] = "0"
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # fp32 means fp32
os.environ.setdefault("CUDA_MODULE_LOADING", "LAZY")

# The work happens in a second process, so that a crash leaves no files behind.
if "REPRODUCER_CHILD" not in os.environ:
    with tempfile.TemporaryDirectory() as scratch:
        env = dict(os.environ, REPRODUCER_CHILD="1", TMPDIR=scratch)
        # Paddle loads libraries by bare names, which NVIDIA's wheels lack.
        wheels = []
        for wheel in ("tensorrt", "tensorrt_libs", "nvidia/cudnn/lib", "nvidia/cublas/lib",
                      "nvidia/cuda_runtime/lib", "nvidia/cuda_nvrtc/lib"):
            places = [Path(root, wheel).absolute() for root in sys.path]
            wheels += [place for place in places if any(place.glob("lib*.so.*"))][:1]
        for library in (path for wheel in wheels for path in sorted(wheel.glob("lib*.so.*"))):
            link = Path(scratch, library.name.partition(".so.")[0] + ".so")
            if not link.is_symlink():
                link.symlink_to(library)
        if wheels:
            paths = [scratch, *map(str, wheels), env.get("LD_LIBRARY_PATH")]
            env["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, paths))
        child = subprocess.run([sys.executable, __file__], env=env)
    if child.returncode < 0:
        signal.raise_signal(-child.returncode)
    sys.exit(child.returncode)

import numpy as np
from paddle.base import core, framework
from paddle.base.proto import framework_pb2

# Each op's type, inputs, outputs and attributes.
OPS = [('gather', {'X': ['x'], 'Index': ['index']}, {'Out': ['out']}, {'axis': 1})]
OUTPUTS = ['out']
SHAPES = {'index': []}
PROFILE = {'index': {'min': [], 'opt': [], 'max': []}}
VALUE_RANGES = {'index': {'min': [0], 'opt': [0], 'max': [0]}}
WEIGHTS = {
    'x': np.array([
        0.029406426, 1.1996322, 0.6840948, 1.782486, 0.7014177, 0.35603216, 1.3042628, 1.6548648,
        1.2853003, 1.6094984, 1.4764371, 1.497808, 0.9402832, 1.6705587, 0.7281286, 0.20769915,
        0.17272477, 0.252008, 0.22408985, 1.7362417, 0.049960528, 0.75483924, 0.5868806, 0.3227481,
        1.151913, 1.3548422, 1.8770951, 0.115715995, 1.0153953, 1.553534, 1.8115362, 1.7921126,
        0.07777866, 0.59559214, 0.56943166, 1.3770003, 0.1457926, 1.6629819, 0.98347926, 0.7974071,
        0.63194376, 0.27156126, 0.94737226, 1.3950958, 1.3465272, 0.65172976, 0.96511954,
        0.31323126, 0.7937507, 1.0502172, 0.42698666, 0.42229173, 0.7196112, 1.035144, 1.633474,
        1.7253128, 1.5803397, 1.7173043, 0.8557937, 0.51977956, 0.4782733, 1.4604971, 0.41190282,
        0.9220756, 1.5393676, 1.5565974, 1.5254544, 1.8472694, 1.8677976, 0.7383759, 1.0763826,
        1.5724674, 0.61250734, 0.64162815, 1.1178142, 1.6236316, 1.2937803, 1.3345878, 1.1328627,
        1.2699214, 1.9596794, 0.8822292, 0.091469266, 1.3998728, 0.10366459, 1.928736, 0.77110666,
        0.50187236, 1.2061826, 0.37643668, 1.0566034, 1.5960257, 1.1875328, 0.51742977, 0.24653356,
        0.48406634, 1.091077, 0.8275386, 0.84646004, 1.100878, 1.2518773, 0.45239273, 1.8560001,
        1.5872211, 0.4666141, 1.9392449, 0.29460496, 1.1260059, 0.6634529, 0.6224785, 0.6679398,
        0.92959285, 1.021075, 0.5307846, 0.38451037, 0.13770336, 0.20081358, 1.1820041, 0.99649936,
        1.7695775, 0.09402819, 1.1046168, 0.004290412, 0.23657118, 1.9455073, 0.32594678, 1.6992286,
        1.2155652, 1.4712634, 1.7047755, 1.7544152, 1.9150733, 1.7610654, 0.60592705, 0.26180124,
        1.8313429, 0.39694792, 1.4120417, 0.8126301, 1.8934089, 1.3666625, 1.3251513, 0.34949374,
        1.4188826, 0.16356376, 1.9006371, 0.5490657, 1.9928968, 1.0728567, 1.223556, 0.7623339,
        1.4868742, 0.74877816, 1.9236418, 1.3210956, 1.6922598, 0.5787273, 0.49480522, 1.003727,
        0.1788603, 0.014679188, 0.021151423, 0.5599014, 0.8664261, 0.91373605, 0.6894802, 0.8410087,
        0.40011272, 0.9597417, 1.6429645, 1.1446445, 1.1722931, 0.87488896, 1.969193, 1.6775699,
        0.891903, 0.9776077, 0.18713433, 0.33683044, 0.21495463, 1.5314964, 1.8221846, 0.46077165,
        0.12246303, 0.43705437, 1.6140467, 1.1641597, 0.90287524, 1.4479507, 1.8348387, 1.800535,
        0.53803295, 1.3082246, 0.043717884, 1.3837125, 0.062246263, 1.5035988, 1.4312073, 1.238063,
        0.28079987, 1.9777399, 0.81717587, 1.246455, 1.885193, 1.2615199, 0.36588657, 1.5125201,
        1.9841162, 0.15146764, 1.4389958, 0.29953974, 0.069409065, 1.7445389, 0.7094744, 1.0417565,
        0.78240067
    ], 'float32').reshape((3, 2, 3, 3, 4)),
}
FEEDS = [{'index': np.array([0], 'int32').reshape(())}]
RTOL, ATOL = 1e-05, 1e-30

# framework.proto's types, by number because their names differ between Paddle 2.6 and 3.
DENSE, FEED, FETCH = 7, 9, 10
DTYPES = {
    "bool": 0, "int16": 1, "int32": 2, "int64": 3, "float16": 4,
    "float32": 5, "float64": 6, "uint8": 20, "int8": 21,
}
ATTRS = {
    0: (int, "int32"), 1: (float, "float32"), 2: (str, ""), 3: (int, "int32s"),
    4: (float, "float32s"), 5: (str, ""), 6: (bool, ""), 7: (bool, ""), 9: (int, "int64"),
    11: (int, "int64s"), 12: (float, "float64s"), 15: (float, "float64"),
}


def set_attribute(desc, proto, name, value):
    code = next((attr.type for attr in proto.attrs if attr.name == name), None)
    if code in ATTRS:
        kind, setter = ATTRS[code]
        value = [kind(item) for item in value] if isinstance(value, (list, tuple)) else kind(value)
        getattr(desc, f"_set_{setter}_attr", desc._set_attr)(name, value)
    elif code is None:
        desc._set_attr(name, value)
    else:
        value = framework.canonicalize_attrs({name: value}, proto)[name]
        (desc._set_scalars_attr if isinstance(value, list) else desc._set_scalar_attr)(name, value)


def build(observed=()):
    """The serialized model and its tensors' dtypes. `observed` outputs mend the inferred ones."""
    program, dtypes = core.ProgramDesc(), {}
    block = program.block(0)

    def declare(name, dtype=None, shape=None, kind=DENSE):
        var = block.var(name.encode())
        var.set_type(core.VarDesc.VarType(kind))
        var.set_persistable(kind != DENSE)
        if dtype:
            var.set_dtype(core.VarDesc.VarType(DTYPES[dtype]))
            dtypes[name] = dtype
        if shape is not None:
            var.set_shape(list(shape))
        return var

    def append(op_type, inputs, outputs):
        desc = block.append_op()
        desc.set_type(op_type)
        for slot, names in inputs.items():
            desc.set_input(slot, names)
        for slot, names in outputs.items():
            desc.set_output(slot, names)
        return desc

    declare("feed", kind=FEED)
    declare("fetch", kind=FETCH)
    for column, (name, array) in enumerate(FEEDS[0].items()):
        var = declare(name, array.dtype.name, SHAPES[name])
        var.set_need_check_feed(True)
        var.set_lod_level(0)
        append("feed", {"X": ["feed"]}, {"Out": [name]})._set_attr("col", column)
    records = {}
    for name, array in WEIGHTS.items():
        declare(name, array.dtype.name, array.shape).set_persistable(True)
        head = framework_pb2.VarType.TensorDesc(data_type=DTYPES[dtypes[name]], dims=array.shape)
        head = head.SerializeToString()
        records[name] = struct.pack("<IQIi", 0, 0, 0, len(head)) + head + array.tobytes()
    for index, (op_type, inputs, outputs, attrs) in enumerate(OPS):
        proto, outputs = framework.OpProtoHolder.instance().get_op_proto(op_type), dict(outputs)
        for slot in proto.outputs:  # outputs that Paddle needs and nobody reads
            if not slot.duplicable and (not slot.dispensable or slot.name == "XShape"):
                outputs.setdefault(slot.name, [f"trt_ut_{slot.name.lower()}_{index}"])
        fresh = {n: declare(n, "float32") for ns in outputs.values() for n in ns if n not in dtypes}
        desc = append(op_type, {**{slot.name: [] for slot in proto.inputs}, **inputs}, outputs)
        for name, value in attrs.items():
            set_attribute(desc, proto, name, value)
        desc.check_attrs()
        desc.infer_var_type(block)
        desc.infer_shape(block)
        for name, var in fresh.items():
            dtype = next((k for k in DTYPES if DTYPES[k] == int(var.dtype())), "float32")
            if name in observed:
                dtype = observed[name].dtype.name
            dtypes[name] = "float32" if dtype == "float16" else dtype
            var.set_dtype(core.VarDesc.VarType(DTYPES[dtypes[name]]))
    for column, name in enumerate(OUTPUTS):
        append("fetch", {"X": [name]}, {"Out": ["fetch"]})._set_attr("col", column)
    program._set_version()
    core.save_op_version_info(program)
    program.flush()
    return (program.serialize_to_string(), b"".join(records[k] for k in sorted(records))), dtypes


def new_config(model):
    program, params = model
    config = core.AnalysisConfig()
    config.set_model_buffer(program, len(program), params, len(params))
    config.disable_glog_info()
    config.switch_use_feed_fetch_ops(False)
    if hasattr(config, "enable_new_ir"):
        config.enable_new_ir(False)
        config.enable_new_executor(False)
    return config


def predict(predictor, feed):
    for name, array in feed.items():
        handle = predictor.get_input_tensor(name)
        handle.copy_from_cpu(array)
    predictor.zero_copy_run()
    return {name: predictor.get_output_tensor(name).copy_to_cpu() for name in OUTPUTS}


def trt_config(model, folder):
    config = new_config(model)
    config.enable_use_gpu(64, 0)
    config.set_optim_cache_dir(str(folder))
    config.enable_tensorrt_engine(
        workspace_size=64 << 20,
        max_batch_size=1,
        min_subgraph_size=0,
        precision_mode=core.AnalysisConfig.Precision.Float32,
        use_static=True,
        use_calib_mode=False,
    )
    config.enable_tensorrt_inspector(True)
    entries = []  # only a ShapeRangeInfos file can give the ranges of shape tensors' values
    for name, span in PROFILE.items():
        fields = [f"name: {json.dumps(name, ensure_ascii=False)}"]
        for end in ("min", "opt", "max"):
            fields += [f"{end}_shape: {size}" for size in span[end]]
            fields += [f"{end}_value: {value}" for value in VALUE_RANGES.get(name, {}).get(end, ())]
        entries.append("shape_range_info { " + " ".join(fields) + " }\n")
    path = folder / "shape_ranges.pbtxt"
    path.write_text("".join(entries), encoding="utf-8")
    config.enable_tuned_tensorrt_dynamic_shape(str(path), False)
    return config


def run_backend(model, folder):
    predictor = core.create_paddle_predictor(trt_config(model, folder))
    block = predictor.program().block(0)
    ops = [block.op(index).type() for index in range(block.op_size())]
    left = [op for op in ops if op not in ['feed', 'fetch', 'tensorrt_engine']]
    assert not left, f"declined: {left[0]} was left to Paddle"
    assert "tensorrt_engine" in ops, "declined: a pass eliminated the op"
    return [predict(predictor, feed) for feed in FEEDS]


def check(where, actual, expected, dtype, feed):
    assert actual is not None, f"{where} is missing from the outputs"
    assert actual.shape == expected.shape, f"{where} has shape {actual.shape}, not {expected.shape}"
    assert actual.dtype == dtype, f"{where} has dtype {actual.dtype}, not {dtype}"
    message = f"{where} has wrong values"
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, message)
        return
    # Rounding errors follow the size of the operands, also where they cancel.
    floats = [a for a in (expected, *feed.values()) if a.dtype.kind == "f"]
    atol = ATOL + RTOL * max(float(np.abs(a[np.isfinite(a)]).max(initial=0)) for a in floats)
    np.testing.assert_allclose(actual.astype("float64"), expected, RTOL, atol, err_msg=message)


def main(folder):
    config = new_config(build()[0])
    config.disable_gpu()
    (getattr(config, "disable_onednn", None) or config.disable_mkldnn)()
    config.switch_ir_optim(False)
    reference = core.create_paddle_predictor(config)
    expected = [predict(reference, feed) for feed in FEEDS]

    model, dtypes = build(expected[0])
    actual = run_backend(model, folder)
    index, name = 0, 'out'
    where = f"{name} (feed {index})"
    check(where, actual[index].get(name), expected[index][name], dtypes[name], FEEDS[index])


print("Reported:", ascii(FINDING), flush=True)
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
print("Not reproduced: the backend agrees with native Paddle.")

"""Paddle Inference with TensorRT, checked against native Paddle on the CPU.

Run it with python, without arguments. It fails as FINDING says while the fault exists.
"""

import os
import signal
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

FINDING = 'fill_any_like: crash: SIGSEGV during build: 10: [optimizer.cpp::computeCosts::3728] Error Code 10: Internal Error (Could not find any implementation for node {ForeignNode[fill_any_like (Output: out_subgraph_4)]}.)'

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
OPS = [('fill_any_like', {'X': ['x']}, {'Out': ['out']}, {'value': 1.0, 'dtype': 0})]
OUTPUTS = ['out']
SHAPES = {'x': []}
PROFILE = {'x': {'min': [], 'opt': [], 'max': []}}
WEIGHTS = {"trt_ut_unused": np.ones(1, "float32")}  # Paddle cannot load an empty parameter file
FEEDS = [{'x': np.array([0.9122365], 'float32').reshape(())}]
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
    config.set_trt_dynamic_shape_info(
        *({name: span[end] for name, span in PROFILE.items()} for end in ("min", "max", "opt"))
    )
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
    for index, feed in enumerate(FEEDS):
        for name in OUTPUTS:
            where = f"{name} (feed {index})"
            check(where, actual[index].get(name), expected[index][name], dtypes[name], feed)


print("Reported:", ascii(FINDING), flush=True)
with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
print("Not reproduced: the backend agrees with native Paddle.")

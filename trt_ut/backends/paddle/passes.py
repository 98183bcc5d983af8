"""The passes with which Paddle rewrites a program for TensorRT, and a backend of them alone."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...core.case import Case
from ..base import Backend, BackendInfo, Change, DeclinedError, Engine, Job, Model
from .attributes import ATTR_TYPES
from .model import core, paddle, widen
from .predictor import Predictor, model_config, set_profile

# In Paddle 2.6's order, up to the subgraph pass. Those with a star make an op that the CPU lacks,
# or take out a rounding that they leave to an int8 engine.
_PIPELINE = """
    trt_remove_amp_strategy_op_pass trt_support_nhwc_pass adaptive_pool2d_convert_global_pass
    *trt_map_ops_to_matrix_multiply_pass shuffle_channel_detect_pass *quant_conv2d_dequant_fuse_pass
    *delete_quant_dequant_op_pass delete_quant_dequant_filter_op_pass
    trt_delete_weight_dequant_linear_op_pass *delete_quant_dequant_linear_op_pass
    identity_op_clean_pass add_support_int8_pass simplify_with_basic_ops_pass
    *trt_prompt_tuning_embedding_eltwise_layernorm_fuse_pass
    *trt_embedding_eltwise_layernorm_fuse_pass *preln_embedding_eltwise_layernorm_fuse_pass
    *trt_multihead_matmul_fuse_pass_v2 *trt_multihead_matmul_fuse_pass_v3
    *multihead_matmul_roformer_fuse_pass constant_folding_pass *trt_flash_multihead_matmul_fuse_pass
    *trt_cross_multihead_matmul_fuse_pass *vit_attention_fuse_pass
    *trt_qk_multihead_matmul_fuse_pass *layernorm_shift_partition_fuse_pass
    *merge_layernorm_fuse_pass split_layernorm_to_math_ops_pass *trt_skip_layernorm_fuse_pass
    *preln_skip_layernorm_fuse_pass *preln_residual_bias_fuse_pass *preln_layernorm_x_fuse_pass
    *reverse_roll_fuse_pass conv_bn_fuse_pass *conv_elementwise_add_fuse_pass
    *trans_layernorm_fuse_pass *remove_padding_recover_padding_pass
    *delete_remove_padding_recover_padding_pass *dense_fc_to_sparse_pass
    *dense_multihead_matmul_to_sparse_pass *elementwise_groupnorm_act_pass
    *preln_elementwise_groupnorm_act_pass *groupnorm_act_pass *elementwiseadd_transpose_pass
""".split()
PASSES = tuple(name.removeprefix("*") for name in _PIPELINE)
_FOR_THE_CPU = tuple(name for name in _PIPELINE if name in PASSES)
# In a build for CUDA, these fail without a GPU.
_ASKING_THE_CARD = (
    "trt_cross_multihead_matmul_fuse_pass",
    "trt_flash_multihead_matmul_fuse_pass",
    "conv_elementwise_add_fuse_pass",
)
_DUMP = "graph_viz_pass"  # it saves the program under the name of the pass before it


@cache
def is_registered(name: str) -> bool:
    with contextlib.suppress(ValueError, RuntimeError):
        return bool(core.get_pass(name))
    return False


def _chosen(case: Case) -> list[str]:
    wanted = PASSES if case.passes is None else case.passes
    return [name for name in PASSES if name in wanted and is_registered(name)]


def _config(case: Case, model: Model, passes: Sequence[str], folder: Path) -> Any:
    """oneDNN stays on, and unused: to turn it off would bring back the CPU's own passes."""
    config = model_config(model)
    config.disable_gpu()
    config.set_optim_cache_dir(str(folder))
    if case.profile:
        set_profile(config, case)
    config.pass_builder().set_passes([_DUMP, *passes, _DUMP])
    if case.trial:
        exec(case.trial.lines, {"config": config})
    return config


def _dumped(folder: Path, after: str) -> list[Any]:
    """The ops in a form that does not depend on their order."""
    program = core.ProgramDesc((folder / f"{after}.pdmodel").read_bytes())
    block = program.block(0)  # which does not keep its program alive
    return sorted(_essence(block.op(index)) for index in range(block.op_size()))


def _essence(op: Any) -> str:
    """Without the attributes that passes leave as notes for each other."""
    holder = paddle.base.framework.OpProtoHolder.instance()
    declared = holder.get_op_proto(op.type()).attrs if holder.has_op_proto(op.type()) else ()
    plain = [each.name for each in declared if each.type in ATTR_TYPES and op.has_attr(each.name)]
    return repr((op.type(), op.inputs(), op.outputs(), [op.attr(name) for name in plain]))


def unfused(job: Job, folder: Path) -> str:
    """Why a pattern's case proves nothing about its pass, if it does not."""
    if not (name := job.case.pattern):
        return ""
    if name not in PASSES or not is_registered(name):
        return f"this Paddle's TensorRT pipeline lacks {name}"
    if name not in (chosen := _chosen(job.case)):
        return f"{name} is left out"
    before = [each for each in chosen[: chosen.index(name)] if each not in _ASKING_THE_CARD]
    folder = folder / "pattern"
    try:
        Predictor(_config(job.case, job.single, [*before, _DUMP, name], folder), job.case)
    except Exception:  # the CPU may lack the fused op, but then the pass has run
        if not (folder / f"{name}.pdmodel").exists():
            raise
    changed = _dumped(folder, before[-1] if before else "origin") != _dumped(folder, name)
    return "" if changed else f"{name} left the program as it was"


def dropping(model: Case, change: Change) -> list[str]:
    return [f"config.delete_pass({name!r})" for name in change.passes]


def _chosen_for_the_cpu(case: Case) -> list[str]:
    return [name for name in _chosen(case) if name in _FOR_THE_CPU]


def build_engine(job: Job, folder: Path) -> Engine:
    """Paddle's passes for TensorRT, then native Paddle."""
    case = job.case
    predictor = Predictor(_config(case, job.single, _chosen_for_the_cpu(case), folder), case)
    return Engine(lambda feed: predictor.run(widen(feed)))


class PaddlePasses(Backend):
    route = ("Paddle's rewriting passes",)
    standalone_build = staticmethod(build_engine)
    _loads_tensorrt = True
    _workaround = staticmethod(dropping)

    def start(self) -> BackendInfo:
        lacking = [name for name in PASSES if not is_registered(name)]
        note = (
            f"This Paddle lacks {len(lacking)} of the {len(PASSES)} passes: {', '.join(lacking)}."
        )
        return BackendInfo(
            {"paddle": paddle.__version__},
            notes=(note,) if lacking else (),
            precisions=("fp32",),
            machine_fault=r"TensorRT dynamic library is not found",
            passes=tuple(filter(is_registered, PASSES)),
        )

    def build(self, job: Job, folder: Path) -> Engine:
        case, name = job.case, job.case.pattern
        needs_card = name in _ASKING_THE_CARD and core.is_compiled_with_cuda()
        unproven = "" if needs_card else unfused(job, folder)
        if name and not unproven and name not in _FOR_THE_CPU:
            reason = f"{name} {'needs a GPU' if needs_card else 'makes an op that the CPU lacks'}"
            return Engine(dict, blocked=dict.fromkeys(case.outputs, reason), runnable=False)
        passes = _chosen_for_the_cpu(case)
        engine = build_engine(job, folder) if passes else None
        if engine and case.trial:
            return engine
        if not engine or _dumped(folder, "origin") == _dumped(folder, passes[-1]):
            raise DeclinedError(unproven or "no pass changed the program", excused=True)
        return Engine(engine.run, unproven=unproven)

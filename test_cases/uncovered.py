"""The converters that have no op module, and Paddle 2.6's passes that have no pattern."""

PIR_UNCOVERED = {
    "A pass makes it of a convolution and its bias, so the module of pd_op.conv2d tests it.": [
        "pd_op.fused_conv2d_add_act"
    ],
    "The marker pass has no rule for it, so its converter never gets it.": [
        "pd_op.add_",
        "pd_op.cast_",
        "pd_op.elu_",
        "pd_op.remainder_",
        "pd_op.sqrt_",
        "pd_op.squeeze_",
    ],
}

UNCOVERED = {
    "Paddle has only a GPU kernel for it, so the CPU reference cannot run it.": ["yolo_box_head"],
    "Collective ops need several GPUs and a communicator.": [
        "c_allreduce_max",
        "c_allreduce_min",
        "c_allreduce_prod",
        "c_allreduce_sum",
    ],
    "They serve variable-length transformers, which use_varseqlen turns on.": [
        "fused_preln_embedding_eltwise_layernorm",
        "preln_skip_layernorm",
        "prompt_tuning_emb_eltwise_layernorm",
        "recover_padding",
        "remove_padding",
        "transformer_input_convert",
    ],
    "Passes make these only from weights that are marked as sparse.": [
        "sparse_fc",
        "sparse_multihead_matmul",
    ],
    "No pass for TensorRT makes these, and the CPU reference has no kernel for them.": [
        "fused_token_prune",
        "memory_efficient_attention",
        "moe",
    ],
    "Its pass finds nothing to fuse in a default configuration.": ["qk_multihead_matmul"],
    "Paddle 2.6 no longer has these ops; one_hot_v2 and flatten2 replace them.": [
        "flatten",
        "one_hot",
    ],
}

REACHED_BY_PATTERNS = {
    "cross_multihead_matmul": "trt_cross_multihead_matmul_fuse_pass",
    "flash_multihead_matmul": "trt_flash_multihead_matmul_fuse_pass",
    "fuse_eleadd_transpose": "elementwiseadd_transpose_pass",
    "fused_bias_dropout_residual_layer_norm": "preln_residual_bias_fuse_pass",
    "fused_conv2d_add_act": "conv_elementwise_add_fuse_pass",
    "fused_embedding_eltwise_layernorm": "trt_embedding_eltwise_layernorm_fuse_pass",
    "layernorm_shift_partition": "layernorm_shift_partition_fuse_pass",
    "matrix_multiply": "trt_map_ops_to_matrix_multiply_pass",
    "merge_layernorm": "merge_layernorm_fuse_pass",
    "multihead_matmul": "trt_multihead_matmul_fuse_pass_v2",
    "multihead_matmul_roformer": "multihead_matmul_roformer_fuse_pass",
    "preln_groupnorm_act": "preln_elementwise_groupnorm_act_pass",
    "preln_layernorm_shift_partition": "preln_layernorm_x_fuse_pass",
    "reverse_roll": "reverse_roll_fuse_pass",
    "skip_groupnorm_act": "elementwise_groupnorm_act_pass",
    "skip_layernorm": "trt_skip_layernorm_fuse_pass",
    "skip_merge_layernorm": "preln_layernorm_x_fuse_pass",
    "trans_layernorm": "trans_layernorm_fuse_pass",
}

WITHOUT_PATTERN = {
    "They serve calibration-style int8, with scales as attributes; int8 cases are explicit.": [
        "add_support_int8_pass",
        "delete_quant_dequant_filter_op_pass",
        "delete_quant_dequant_linear_op_pass",
        "delete_quant_dequant_op_pass",
        "quant_conv2d_dequant_fuse_pass",
        "trt_delete_weight_dequant_linear_op_pass",
    ],
    "They need use_varseqlen.": [
        "delete_remove_padding_recover_padding_pass",
        "remove_padding_recover_padding_pass",
        "trt_prompt_tuning_embedding_eltwise_layernorm_fuse_pass",
    ],
    "They need use_varseqlen and interleaved int8.": [
        "preln_embedding_eltwise_layernorm_fuse_pass",
        "preln_skip_layernorm_fuse_pass",
    ],
    "They need weights that are marked as sparse.": [
        "dense_fc_to_sparse_pass",
        "dense_multihead_matmul_to_sparse_pass",
    ],
    "It needs dynamic mode, where an earlier pass has renamed the products that it looks for.": [
        "trt_qk_multihead_matmul_fuse_pass"
    ],
    "Only mixed-precision models cast between float32 and float16.": [
        "trt_remove_amp_strategy_op_pass"
    ],
    "They run only on the ops that are left outside the engine.": [
        "auto_mixed_precision_pass",
        "conv_elementwise_add2_act_fuse_pass",
        "conv_elementwise_add_act_fuse_pass",
        "transpose_flatten_concat_fuse_pass",
    ],
    "It makes the engine, so every case on paddle-trt tests it.": ["tensorrt_subgraph_pass"],
}

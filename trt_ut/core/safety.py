"""Ops that a case may not hold, because they reach files, the network or Python."""

import re

from .program import OpConfig

_OUTSIDE_WORLD = re.compile(
    r"""
    (^|_)(save|load|read|reader|print|send|recv|serv|nccl\w*|bkcl|barrier|prefetch|notify)(_|$)
    | ^(py_|pylayer|run_program|feed$|fetch|create_|checkpoint|nccl)
    | (^|_)(engine|queue|enqueue|dequeue)(_|$) | ^cinn_
    | ^(c|mp|p|dist|distributed|pull|push|global)_(?!norm$)
    | ^(all_?(reduce|gather|to_?all)|partial_allgather|broadcast|reduce|reduce_scatter)$
    | ^(while|recurrent|conditional_block\w*|pyramid_hash|faster_tokenizer|custom_op)$
    """,
    re.VERBOSE,
)
REFUSED = "is refused: it can reach files, the network or Python"
OUTSIDE_ATTRIBUTES = frozenset(
    {"file_path", "filename", "sub_block", "endpoint", "endpoints", "epmap", "ring_id"}
)


def is_unsafe(op: OpConfig) -> bool:
    return bool(_OUTSIDE_WORLD.search(op.plain_type) or OUTSIDE_ATTRIBUTES.intersection(op.attrs))

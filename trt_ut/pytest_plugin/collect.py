"""Targets as pytest items."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..authoring.loading import load_module, op_classes
from ..compat.detect import is_in_tree
from ..core.errors import TrtUtError
from ..engine.budget import budgets
from ..engine.target import Target
from ..targets import op_module
from ..targets.choose import kind_of
from .items import ScanItem
from .node_ids import item_name
from .runner import runner
from .settings import SETTINGS


def file_collectors(path: Path, parent: pytest.Collector, usual: list[Any]) -> list[Any]:
    """For a file of the command line's, or under --trt-compat for any test file."""
    if not parent.config.stash[SETTINGS].files and not is_in_tree(path):
        return usual
    if kind_of(path) is not op_module:
        return [TargetFile.from_parent(parent, path=path)]
    module = pytest.Module.from_parent(parent, path=path)  # so that its marks and fixtures apply
    module.obj = load_module(path)
    return [module]


class TargetFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            targets = kind_of(self.path).load(self.path, self.config.stash[SETTINGS].options)
        except TrtUtError as error:
            raise self.CollectError(str(error)) from None
        for target in targets:
            yield from _items(self, target.name, target.op, partial(lambda same: same, target))


def class_items(parent: Any, name: str, test: Any) -> list[ScanItem]:
    if test not in op_classes(parent.module):
        return []
    options = parent.config.stash[SETTINGS].options
    return _items(parent, name, test.op, partial(op_module.OpTarget, test, options))


def _items(
    parent: pytest.Collector, name: str, op: str, make_target: Callable[[], Target]
) -> list[ScanItem]:
    """One, or one for each round of a time budget."""
    rounds, scan = budgets(parent.config.stash[SETTINGS].options), runner(parent.config).scan
    return [
        ScanItem.from_parent(
            parent,
            name=item_name(name, op, number, len(rounds)),
            op=op,
            round_number=number,
            make_target=make_target,
            scan=scan,
        )
        for number in range(len(rounds))
    ]

"""Targets as pytest items."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from ..authoring.base import TrtLayerAutoScanTest
from ..authoring.loading import load_module, op_classes
from ..authoring.mistakes import users_code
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
            for number, name in _rounds(self, target.name, target.op):
                yield _item(self, name, target.op, number, partial(lambda same, _: same, target))


class OpClass(pytest.Class):
    """An op class in one round, under the name of its one item."""

    def __init__(self, *, test: type[TrtLayerAutoScanTest], number: int, **keywords: Any) -> None:
        super().__init__(**keywords)
        self._test, self._number = test, number

    def _getobj(self) -> Any:
        return self._test

    def newinstance(self) -> Any:
        with users_code(self._test.op, self.path):
            return self._test()

    def collect(self) -> Iterator[pytest.Item]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pytest.PytestCollectionWarning)  # about an __init__
            super().collect()  # which registers the class's fixtures
        options = self.config.stash[SETTINGS].options
        target = partial(op_module.OpTarget, self._test, options)
        yield _item(self, self.name, self._test.op, self._number, target)


def class_collectors(module: Any, name: str, test: Any) -> list[OpClass]:
    if test not in op_classes(module.module):
        return []
    address = f"{module.nodeid}::{name}"
    return [
        OpClass.from_parent(module, name=own, nodeid=address, test=test, number=number)
        for number, own in _rounds(module, name, test.op)
    ]


def _rounds(parent: pytest.Collector, name: str, op: str) -> list[tuple[int, str]]:
    """One name, or one for each round of a time budget."""
    count = len(budgets(parent.config.stash[SETTINGS].options))
    return [(number, item_name(name, op, number, count)) for number in range(count)]


def _item(
    parent: pytest.Collector, name: str, op: str, number: int, make_target: Callable[[Any], Target]
) -> ScanItem:
    return ScanItem.from_parent(
        parent,
        name=name,
        address=f"{parent.nodeid.partition('::')[0]}::{name}",
        op=op,
        round_number=number,
        make_target=make_target,
        scan=runner(parent.config).scan,
    )

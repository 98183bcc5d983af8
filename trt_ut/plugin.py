"""The pytest plugin. In a project without op modules it adds options and does nothing else."""

from __future__ import annotations

import sys
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from .core.errors import UsageError
from .engine.budget import budgets
from .engine.options import FLAGS, Options, parse_options

if TYPE_CHECKING:
    from .pytest_plugin.controller import Controller

OPTIONS = pytest.StashKey[Options]()
CONTROLLER = "trt_ut-controller"
_PACE = "trt_ut-pace"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("trt_ut", "converter scans (trt_ut)")
    for flag in FLAGS:
        group.addoption(f"--trt-{flag.name}", **flag.argparse_keywords())
        kind: Any = "args" if flag.repeats else "string" if flag.metavar else "bool"
        parser.addini(f"trt_{flag.field}", flag.help, type=kind)


def pytest_configure(config: pytest.Config) -> None:
    given = {
        flag.field: config.getoption(f"trt_{flag.field}")
        or config.getini(f"trt_{flag.field}")
        or None
        for flag in FLAGS
    }
    if worker_input := getattr(config, "workerinput", None):
        given["seed"] = str(worker_input["trt_ut"]["seed"])  # "random" is drawn once
    try:
        config.stash[OPTIONS] = options = parse_options(given, "--trt-")
        if not worker_input:
            config.pluginmanager.register(_Relay(config), "trt_ut-relay")
            if options.time_budget:
                from .pytest_plugin.rankings import RankingRelay
                from .pytest_plugin.schedule import Pace

                config.pluginmanager.register(Pace(budgets(options)), _PACE)
                config.pluginmanager.register(RankingRelay(), "trt_ut-rankings")
            if options.report and not config.option.collectonly:
                controller(config)
    except UsageError as error:
        raise pytest.UsageError(str(error)) from None


def controller(config: pytest.Config) -> Controller:
    """The plugin that gathers results, made on first need."""
    if not config.pluginmanager.has_plugin(CONTROLLER):
        from .pytest_plugin.controller import Controller

        config.pluginmanager.register(Controller(config.stash[OPTIONS]), CONTROLLER)
    found: Any = config.pluginmanager.get_plugin(CONTROLLER)
    return found  # type: ignore[no-any-return]


class _Relay:
    """Hooks of the process that reports, which under xdist collects nothing itself."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["trt_ut"] = {"seed": self._config.stash[OPTIONS].seed}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "trt_ut"):
            received = controller(self._config).receive(report)
            if pace := self._config.pluginmanager.get_plugin(_PACE):
                pace.record(report.nodeid, sum(op.seconds for op in received.ops))


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Any:
    if not parent.config.stash[OPTIONS].compat:
        return None
    from .compat.detect import is_in_tree
    from .pytest_plugin.collect import InTreeModule

    return InTreeModule.from_parent(parent, path=module_path) if is_in_tree(module_path) else None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> Any:
    base = sys.modules.get("trt_ut.authoring.base")
    if not (base and isinstance(obj, type) and issubclass(obj, base.TrtLayerAutoScanTest)):
        return None
    from .pytest_plugin.items import collect_class

    return collect_class(collector, name, obj)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    yield
    if module := sys.modules.get("trt_ut.pytest_plugin.items"):
        module.arrange(config, items)

"""The pytest plugin's entry point.

In a project without op modules it adds options and does nothing else, so it imports the rest only
once that is needed.
"""

from __future__ import annotations

import os
import time
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pytest

from .core.errors import TrtUtError
from .core.options import BASELINE, FLAGS, Options, parse_options
from .pytest_plugin.settings import SETTINGS, Settings


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("trt_ut", "converter scans (trt_ut)")
    for flag in FLAGS:
        group.addoption(f"--trt-{flag.name}", **flag.argparse_keywords())
        kind: Any = "args" if flag.repeats else "string" if flag.metavar else "bool"
        parser.addini(f"trt_{flag.field}", flag.help, type=kind)


def pytest_configure(config: pytest.Config) -> None:
    try:
        if sent := getattr(config, "workerinput", {}).get("trt_ut"):
            config.stash[SETTINGS] = Settings(**{**sent, "options": Options(**sent["options"])})
        else:
            _configure_controller(config)
    except TrtUtError as error:
        raise pytest.UsageError(str(error)) from None
    # As arguments, files would make xdist insist on copying them to remote workers.
    config.args = list(config.stash[SETTINGS].files) or config.args


def _configure_controller(config: pytest.Config) -> None:
    if SETTINGS not in config.stash:
        given = {flag.field: _given(config, f"trt_{flag.field}") for flag in FLAGS}
        config.stash[SETTINGS] = Settings(parse_options(given, "--trt-"), time.time())
    _settle(config)
    settings = config.stash[SETTINGS]
    if settings.options.graphs and not settings.files:
        from .targets.choose import chosen_targets

        shares = chosen_targets(settings.options, [])
        files, ops = {str(each.path) for each in shares}, {each.op for each in shares}
        config.stash[SETTINGS] = replace(settings, files=tuple(files), ops=tuple(ops))
    options = config.stash[SETTINGS].options
    config.pluginmanager.register(_Relay(config), "trt_ut-relay")
    if (options.time_budget or options.report) and not config.option.collectonly:
        from .pytest_plugin.controller import controller

        controller(config)


def _given(config: pytest.Config, name: str) -> Any:
    value = config.getoption(name)
    return config.getini(name) or None if value is None else value


def _settle(config: pytest.Config) -> None:
    """Check the paths, once, before any other process needs them."""
    settings = config.stash[SETTINGS]
    options = settings.options
    paths = options.against or options.baseline or options.paddle_source or options.timing_cache
    if not settings.files and (paths or os.path.isdir(BASELINE)):
        from .engine.setup import settled

        config.stash[SETTINGS] = replace(settings, options=settled(options))


class _Relay:
    """Hooks of the process that reports, which under xdist collects nothing itself."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["trt_ut"] = asdict(self._config.stash[SETTINGS])
        node.workerinput["trt_ut_is_child"] = not node.gateway.spec.socket

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, "trt_ut"):
            from .pytest_plugin.controller import controller

            controller(self._config).receive(report)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> Any:
    collectors = yield
    settings = parent.config.stash[SETTINGS]
    if str(file_path) in settings.files or (settings.options.compat and collectors):
        from .pytest_plugin.collect import file_collectors

        return file_collectors(file_path, parent, collectors)
    return collectors


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> Any:
    bases = obj.__mro__ if isinstance(obj, type) else ()
    if not any(base.__module__ == "trt_ut.authoring.base" for base in bases):
        return None
    from .pytest_plugin.collect import class_collectors

    return class_collectors(collector, name, obj)

"""The scan: pytest and the plugin, with this command's own settings, output and exit codes."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from ..backends.gpus import visible_gpus
from ..backends.registry import backend_class
from ..core.errors import EXIT_INTERRUPTED, UnavailableError, UsageError
from ..engine.options import FLAGS, Options
from ..plugin import CONTROLLER
from ..pytest_plugin.controller import Controller
from ..pytest_plugin.items import ScanItem
from ..pytest_plugin.local_processes import LocalJobs
from ..report.terminal import Terminal, print_errors
from ..targets.choose import EMPTY_SHARD, chosen_modules
from ..workers.machine import auto_jobs, jobs_and_lanes

DEFAULT_REPORT = "trt-ut-report"
_KINDS_OF_HOST = {"ssh", "socket", "popen", "vagrant_ssh"}


def run(options: Options, paths: Sequence[str], jobs: int | None, hosts: Sequence[str]) -> int:
    names = [name for name in options.backend if name != "auto"]
    on_gpu = True in [backend_class(name).needs_gpu for name in names] or "auto" in options.backend
    for host in hosts:
        if not _KINDS_OF_HOST & {
            part.partition("=")[0].split("*")[-1] for part in host.split("//")
        }:
            raise UsageError(f"--tx {host!r}: give ssh=HOST, socket=HOST:PORT or popen")
    modules = chosen_modules(options, paths)
    if not modules.files:
        print(f"trt_ut: {EMPTY_SHARD}", file=sys.stderr)
    options = replace(options, report=options.report or DEFAULT_REPORT, compat=modules.compat)
    jobs, lanes = jobs_and_lanes(jobs or auto_jobs(visible_gpus() if on_gpu else []), modules.ops)
    arguments = [
        *_pytest_arguments(options, modules.selected),
        *(f"--trt-file={f}" for f in modules.files),
        f"--trt-lanes={1 if hosts else lanes}",
    ]
    if hosts or jobs > 1:
        spread = [f"--tx={host}" for host in hosts] or [f"-n={jobs}"]
        arguments += ["-p", "xdist.plugin", "--dist=load", "--maxschedchunk=1", *spread]
    terminal = Terminal()
    controller = Controller(options, terminal)
    collector = controller.collector
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    plugins = [_Driver(controller), *([LocalJobs(controller)] if jobs > 1 and not hosts else [])]
    output = io.StringIO()
    if modules.files:
        with terminal, contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            pytest.main(arguments, plugins)
    else:
        collector.finish(complete=True)
    results = collector.results
    if not results.ops and not results.errors and modules.files:
        if controller.interrupted:
            return EXIT_INTERRUPTED
        if not controller.collected:
            last = [line for line in output.getvalue().splitlines() if line.strip()][-6:]
            error = UnavailableError if hosts else UsageError
            raise error("\n".join(["no op module was collected", *last]))
    if results.ops or not results.errors:
        terminal.summary(results, collector.folder.path if collector.folder else None)
    print_errors(results)
    return EXIT_INTERRUPTED if controller.interrupted else collector.exit_code()


class _Driver:
    """Hands the plugin a controller that draws on the terminal."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.pluginmanager.register(self._controller, CONTROLLER)


def _pytest_arguments(options: Options, selected: bool) -> list[str]:
    """`selected` means that the files are those of the chosen ops and shard already."""
    arguments = [
        f"--config-file={os.devnull}",
        f"--rootdir={Path(Path.cwd().anchor)}",
        "--noconftest",
        "--disable-plugin-autoload",
        "--capture=no",
        "--assert=plain",
        "--quiet",
        *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-p", "no:unittest"),
        *("-p", "no:unraisableexception"),  # it would swallow a Ctrl-C that lands in a finalizer
        *("-p", "trt_ut.plugin", "-p", __name__),
    ]
    for flag in FLAGS:
        value = getattr(options, flag.field)
        if value is None or value is False or flag.name == "report":
            continue
        if flag.name in ("op", "shard") and selected:
            continue
        if flag.name == "shard":
            value = "{}/{}".format(*value)
        texts = value if flag.repeats else [f"{value:f}" if isinstance(value, float) else value]
        arguments += [f"--trt-{flag.name}" + (f"={text}" if flag.metavar else "") for text in texts]
    return arguments


def pytest_addoption(parser: pytest.Parser) -> None:
    # Given as plain arguments, files would make xdist insist on copying them to remote workers.
    parser.addoption("--trt-file", action="append", default=[])
    parser.addoption("--trt-lanes", type=int)


def pytest_configure(config: pytest.Config) -> None:
    config.args = config.getoption("trt_file")


def pytest_collection_modifyitems(items: list[Any]) -> None:
    """The command runs scans only, whatever other tests lie in the same files."""
    items[:] = [item for item in items if isinstance(item, ScanItem)]

"""The scan: pytest and the plugin, with this command's own settings, output and exit codes."""

from __future__ import annotations

import contextlib
import io
import os
import sys
from argparse import Namespace
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from ..backends.gpus import visible_gpus
from ..backends.registry import AUTO, backend_class
from ..core.errors import UnavailableError, UsageError
from ..core.options import Options
from ..engine.setup import settled
from ..pytest_plugin.controller import Controller
from ..pytest_plugin.local_processes import LocalProcesses
from ..pytest_plugin.settings import SETTINGS, Settings
from ..report.terminal import Terminal
from ..run import reporting
from ..targets.choose import EMPTY_SHARD, chosen_targets, classes_in
from ..workers.machine import auto_processes

DEFAULT_REPORT = "trt-ut-report"
_KINDS_OF_HOST = {"ssh", "socket", "popen", "vagrant_ssh"}
_PYTEST_ARGUMENTS = (
    f"--config-file={os.devnull}",
    f"--rootdir={Path(Path.cwd().anchor)}",
    "--noconftest",
    "--disable-plugin-autoload",
    "--capture=no",
    "--assert=plain",
    "--quiet",
    *("-p", "no:cacheprovider", "-p", "no:faulthandler", "-p", "no:unittest"),
    *("-p", "no:unraisableexception"),  # it would swallow a Ctrl-C that lands in a finalizer
    *("-p", "trt_ut.plugin"),
)


def run(options: Options, given: Namespace, changed: Collection[str] = ()) -> int:
    """`changed` names the converters that a pull request touches."""
    on_gpu = True in [name == AUTO or backend_class(name).needs_gpu for name in options.backend]
    for host in (hosts := given.tx):
        if not _KINDS_OF_HOST & {p.partition("=")[0].split("*")[-1] for p in host.split("//")}:
            raise UsageError(f"--tx {host!r}: give ssh=HOST, socket=HOST:PORT or popen")
    targets = chosen_targets(options, given.paths)
    options = replace(settled(options), report=options.report or DEFAULT_REPORT)
    _check_writable(given.junitxml)
    allowed = 1 if hosts else given.processes or auto_processes(visible_gpus() if on_gpu else [])
    files = tuple(dict.fromkeys(str(target.path) for target in targets))
    settings = Settings(
        options, given.began, files, tuple({target.op for target in targets}), allowed
    )
    terminal = Terminal()
    with reporting(options, terminal, given.began) as collector:
        controller, results = Controller(settings, terminal, collector), collector.results
        controller.changed.update(changed)
        if options.against or changed:
            controller.modules.update(test.op for _, test in classes_in(given.paths))
        if targets:
            _run_pytest(settings, controller, hosts, given.junitxml, min(allowed, len(targets)))
        else:
            print(f"trt_ut: {EMPTY_SHARD}", file=sys.stderr)
            collector.finish(complete=True)
        if controller.interrupted:
            raise KeyboardInterrupt
        if targets and not (controller.collected or results.ops or results.errors):
            raise UnavailableError(
                "no op module was collected: each host needs trt_ut and the modules at these paths"
            )
    return collector.exit_code()


def _check_writable(junit: str | None) -> None:
    """pytest would find out only after the scan."""
    try:
        if junit is not None:
            Path(junit).parent.mkdir(parents=True, exist_ok=True)
            Path(junit).open("a").close()
    except OSError as error:
        raise UsageError(f"--junitxml {junit}: {error.strerror}") from None


def _run_pytest(
    settings: Settings,
    controller: Controller,
    hosts: Sequence[str],
    junit: str | None,
    processes: int,
) -> None:
    arguments, plugins = list(_PYTEST_ARGUMENTS), list[object]([_Driver(settings, controller)])
    arguments += [f"--junitxml={junit}"] if junit else []
    if hosts or processes > 1:
        spread = [f"--tx={host}" for host in hosts] or [f"-n={processes}"]
        arguments += ["-p", "xdist.plugin", "--dist=load", "--maxschedchunk=1", *spread]
        plugins += [] if hosts else [LocalProcesses(controller)]
    for name in ("PYTEST_ADDOPTS", "PYTEST_PLUGINS"):
        os.environ.pop(name, None)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        pytest.main(arguments, plugins)


@dataclass(eq=False)
class _Driver:
    """Hands the plugin its settings, and a controller that draws on the terminal."""

    settings: Settings
    controller: Controller

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        config.stash[SETTINGS] = self.settings
        self.controller.attach(config)

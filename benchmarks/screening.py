"""Judged cases a minute with screening and with `--screen 0`, CPU time a case, and memory.

Each process takes one op, chosen by the seed, and first starts its workers. It then screens the op,
drawing included, and then builds engines, each for at most `--seconds`. Nothing is shrunk. A rate
is that of all processes while they work. One more process screens 10,000 cases of its op, and notes
its memory after each 1,000.
"""

import argparse
import math
import multiprocessing
import random
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import psutil

from trt_ut.authoring.loading import suite_modules
from trt_ut.backends.paddle.pir.source import PACKAGE, functions
from trt_ut.backends.registry import backend_class
from trt_ut.core.options import DEFAULT_SCREEN, Options
from trt_ut.core.pir import ops_reaching
from trt_ut.engine.events import Judged
from trt_ut.engine.scan import scan
from trt_ut.execute.executor import Executor
from trt_ut.targets.choose import chosen_targets


def family():
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def cpu_seconds():
    return sum(sum(each.cpu_times()[:4]) for each in family())


def verdicts(executor, options):
    (target,) = chosen_targets(replace(options, op=()), [str(suite_modules()[options.op[0]])])
    return (event.verdict for event in scan(target, executor, options) if isinstance(event, Judged))


def screened(executor, options, seconds=math.inf):
    """How many cases are judged before any engine, and the memory in MiB at each thousandth."""
    memory, count, end = [], 0, time.monotonic() + seconds
    for verdict in verdicts(executor, options):
        if not verdict.screened and verdict.built:
            break
        count += verdict.outcome.judged
        if count // DEFAULT_SCREEN > len(memory):
            memory.append(sum(each.memory_info().rss for each in family()) >> 20)
        if count == options.screen or time.monotonic() > end:
            break
    return count, memory


def measure(options, seconds, barrier):
    with Executor(options) as executor:
        executor.machine()
        barrier.wait()
        start, cpu = time.monotonic(), cpu_seconds()
        networks, _ = screened(executor, options, seconds)
        row = [*options.op, networks, time.monotonic() - start, cpu_seconds() - cpu]
        barrier.wait()
        if not backend_class(options.backend[0])._builds:
            return [*row, 0]
        threading.Timer(seconds, executor.halt).start()
        built = verdicts(executor, replace(options, screen=0, examples=1000))
        return [*row, sum(verdict.outcome.judged for verdict in built)]


def measure_memory(options):
    with Executor(options) as executor:
        return screened(executor, replace(options, screen=10 * DEFAULT_SCREEN))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="the root of Paddle 3's source")
    parser.add_argument("--backend", default="pir-trt")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ops", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--memory-op", default="concat")
    given = parser.parse_args()
    registered = [op for each in functions(given.source / PACKAGE) for op in each.ops]
    ops = sorted(ops_reaching(registered, suite_modules()))
    options = Options(
        backend=(given.backend,),
        paddle_source=str(given.source.absolute()),
        seed=given.seed,
        screen=DEFAULT_SCREEN,
        shrink_budget=0,
    )
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(given.ops + 1, context) as processes:
        barrier = manager.Barrier(given.ops)
        memory = processes.submit(measure_memory, replace(options, op=(given.memory_op,)))
        running = [
            processes.submit(measure, replace(options, op=(op,)), given.seconds, barrier)
            for op in random.Random(given.seed).sample(ops, given.ops)
        ]
        rows = [each.result() for each in running]
        for row in rows:
            print("{}: {} networks in {:.1f} s, {:.1f} s of CPU; {} on engines".format(*row))
        networks, busy, cpu, engines = (sum(row[i] for row in rows) for i in range(1, 5))
        rate, cost = 60 * networks / (busy / given.ops), 1000 * cpu / networks
        print(f"screening: {rate:,.0f} cases a minute, {cost:.1f} ms of CPU a case", flush=True)
        if slow := 60 * engines / given.seconds:
            print(f"--screen 0: {slow:,.0f} cases a minute, or 1 in {rate / slow:.0f}", flush=True)
        print("memory: {} cases, MiB at each 1,000: {}".format(*memory.result()))


if __name__ == "__main__":
    main()

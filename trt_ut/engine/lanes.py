"""Work on the next candidates while the scan waits for this one."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..execute.classify import Verdict
from ..execute.executor import Lab
from ..generate.candidates import Candidate
from ..targets.op_module import Subject
from .backend_scan import BackendScan
from .budget import Budget

_QUEUED_A_LANE = 4  # so that one slow build leaves the other lanes something to do
# A worker takes about half of this to start, and holds up the card's other builds meanwhile. Time
# spent waiting for the card does not count, since another lane would only wait too.
_WORTH_A_LANE_CPU_SECONDS = 15.0
_GLANCE_SECONDS = 0.25
# Their builds time hundreds of kernels on the card, so two at once take longer than two in turn.
_CARD_BOUND = re.compile(r"conv|^(matmul|mul|bmm|einsum|rnn)")


@dataclass
class Done:
    """What has been done for a candidate before its turn."""

    prepared: Prepared | Verdict | None = None
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by backend


def in_turn(
    subject: Subject, lab: Lab, budget: Budget, scans: Sequence[BackendScan]
) -> Generator[tuple[int, Candidate, Done], None, None]:
    """The candidates in rank order, for as long as a scan wants more. Close it after use.

    With one lane the reference works one candidate ahead. With more the backends do too, on cases
    that they would build whatever the earlier ones give. The results are the same either way.
    """
    lanes = lab.lanes if subject.draws_ahead and not _CARD_BOUND.search(subject.op) else 1
    threads = ThreadPoolExecutor(lanes + (lanes > 1), "trt_ut-ahead")
    ranked = enumerate(subject.candidates.between(budget.start, budget.stop), budget.start)
    queue: deque[tuple[int, Candidate, Future[Done] | None]] = deque()
    cpu_before = {pool: pool.cpu_seconds() for pool in map(lab.pool, lab.backends)}
    for pool in cpu_before:
        if lanes < pool.lanes:  # there is room, and no other lane to stand in after a crash
            pool.keep_a_spare()

    def work(case: Case, early: Sequence[BackendScan]) -> Done:
        prepared = lab.prepare(case)
        sure = [scan for scan in early if not scan.foreseen_block(prepared)]
        return Done(prepared, {scan.backend: scan.judge(case, prepared) for scan in sure})

    def start(case: Case) -> Future[Done] | None:
        wanting = [scan for scan in scans if scan.would_build(case)]
        early = [scan for scan in wanting if lanes > 1 and not scan.may_be_known(case)]
        return threads.submit(work, case, early) if wanting else None

    try:
        while any(scan.wants_more for scan in scans):
            wanted = max(scan.examples_left for scan in scans)
            room = min(_QUEUED_A_LANE * lanes, wanted) if lanes > 1 else 2
            for rank, candidate in itertools.islice(ranked, max(room - len(queue), 0)):
                queue.append((rank, candidate, start(candidate.case)))
            if not queue:
                return
            rank, candidate, future = queue.popleft()
            while lanes > 1 and future and not future.done():
                for pool, before in cpu_before.items():
                    # Two cases are counted in advance, so that one slow first build decides little.
                    each = (pool.cpu_seconds() - before) / (budget.examples - wanted + 2)
                    if each * wanted > _WORTH_A_LANE_CPU_SECONDS:
                        pool.open_lane()
                wait([future], _GLANCE_SECONDS)
            with subject.blame():  # the module's recipes run when the feeds are first read
                done = future.result() if future else Done()
            yield rank, candidate, done
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

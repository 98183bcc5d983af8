"""Work on the next candidates while the scan waits for this one."""

from __future__ import annotations

import contextlib
import itertools
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from ..backends.paddle.reference import Prepared
from ..core.verdict import Verdict
from ..execute.executor import Executor
from ..generate.candidates import Candidate
from .backend_scan import BackendScan
from .events import Judged

_QUEUED_A_LANE = 4  # so that one slow build leaves the other lanes something to do


@dataclass
class Turn:
    """A candidate, with what has been done for it before its turn."""

    rank: int | None
    candidate: Candidate
    prepared: Prepared
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # by backend


def in_step(
    ranked: Iterator[tuple[int | None, Candidate]], scans: Sequence[BackendScan], lanes: int
) -> Iterator[Judged]:
    """Offer each candidate to each of the scans, for as long as one wants more."""
    with contextlib.closing(in_turn(ranked, scans[0].judge.executor, scans, lanes)) as turns:
        for turn in turns:
            for each in scans:
                early = turn.verdicts.get(each.backend)
                yield from each.offer(turn.rank, turn.candidate, turn.prepared, early)


def in_turn(
    ranked: Iterator[tuple[int | None, Candidate]],
    executor: Executor,
    scans: Sequence[BackendScan],
    lanes: int,
) -> Generator[Turn, None, None]:
    """The candidates in rank order, for as long as a scan wants more. Close it after use.

    With one lane the reference works one candidate early. With more the backends do too, on cases
    that they would build whatever the earlier ones give. The results are the same either way.
    """
    threads = ThreadPoolExecutor(lanes + (lanes > 1), "trt_ut-lane")
    queue: deque[Future[Turn]] = deque()
    sized = not all(scan.judge.screen for scan in scans)

    def work(
        rank: int | None, candidate: Candidate, needed: bool, early: Sequence[BackendScan]
    ) -> Turn:
        case = candidate.case
        prepared = executor.prepare(case, magnitudes=sized) if needed else Prepared(case)
        built = [scan for scan in early if not scan.sure_block(prepared)]
        return Turn(rank, candidate, prepared, {s.backend: s.judge(case, prepared) for s in built})

    try:
        while any(scan.spent.wants_more for scan in scans):
            wanted = max(scan.spent.examples_left for scan in scans)
            room = min(_QUEUED_A_LANE * lanes, wanted) if lanes > 1 else 2
            for rank, candidate in itertools.islice(ranked, max(room - len(queue), 0)):
                case = candidate.case
                wanting = [scan for scan in scans if scan.would_build(case)]
                early = [scan for scan in wanting if lanes > 1 and not scan.known.masking(case)]
                queue.append(threads.submit(work, rank, candidate, bool(wanting), early))
            if not queue:
                return
            yield queue.popleft().result()
    finally:
        threads.shutdown(wait=False, cancel_futures=True)

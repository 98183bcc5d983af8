"""What a scan yields: `Started` first, and last a `Finished` for each backend."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..core.case import Case
from ..core.features import Features
from ..core.results import Depth, Finding, KnownBugStatus, Machine, Reach
from ..core.verdict import Verdict


@dataclass(frozen=True)
class Started:
    """The workers are ready."""

    op: str
    machine: Machine
    model: bool = False


@dataclass(frozen=True)
class Harvested:
    """A model's ops as cases of their own, to be kept."""

    cases: list[Case]


@dataclass(frozen=True)
class Judged:
    """A case has its verdict. One that is no candidate, such as a pinned case, has no rank."""

    backend: str
    verdict: Verdict
    rank: int | None = None


@dataclass(frozen=True)
class Found:
    """A finding, with the verdict of its case."""

    finding: Finding
    verdict: Verdict
    failed: list[Features] = field(default_factory=list)  # what its trigger was fitted to
    network: Verdict | None = None  # the screen's verdict, if `verdict` is an engine's


@dataclass(frozen=True)
class Finished:
    backend: str
    seconds: float
    cut_short: bool = False
    known_bugs: list[KnownBugStatus] = field(default_factory=list)
    masked: float = 0.0
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # of the run, not of this op
    passed: list[Features] = field(default_factory=list)
    resolved: list[str] = field(default_factory=list)  # earlier findings that it has replaced
    reach: Reach = field(default_factory=dict)
    depths: list[Depth] = field(default_factory=list)
    unjudged: list[str] = field(default_factory=list)  # parts of a model
    workaround: str = ""  # for a model that is wrong in fp16 alone
    network_diff: str = ""  # of the smallest network that differs from the base's
    unconfirmed: int = 0  # network failures that their engine did not show


Event = Started | Harvested | Judged | Found | Finished

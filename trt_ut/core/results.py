"""The contents of results.json, format 2. docs/formats.md describes each field."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from ..network.data import CodeLine
from .conversion import MarkerRule
from .features import Feature, Features, Value
from .outcomes import FINITE, NON_FINITE, VALUES, Outcome, Signature
from .program import Place
from .trigger import Trigger

FORMAT = 2
T = TypeVar("T")

# A tensor element. NaN and the infinities are the strings "nan", "inf" and "-inf".
Number = bool | int | float | Literal["nan", "inf", "-inf"]
#: Why a bug is none that a converter shows to Paddle's users. Empty for the others.
Aside = Literal["", "driver", "translator", "marker"]
Status = Literal["new", "known", "preexisting"]
_Scalar = bool | int | float | str
Option = _Scalar | Sequence[_Scalar] | None
Shard = Annotated[str, Meta(pattern=r"^[0-9]{1,6}/[0-9]{1,6}\Z")]
#: For each value of a feature, the judged cases that had it; 0 if it was drawn and never judged.
Reach = dict[Feature, dict[Value, int]]


def cell(precision: str, mode: str) -> str:
    """The key of `cells`."""
    return f"{precision}/{mode}"


class Element(Struct):
    index: list[int]
    expected: Number
    actual: Number
    allowed: Number


class Window(Struct):
    """A part of the last two dims around the worst element, as rows; at most 24 by 24."""

    origin: list[int]  # the index of its first element in the whole tensor
    expected: list[list[Number]]
    actual: list[list[Number]]
    allowed: list[list[Number]]

    def __post_init__(self) -> None:
        if len({tuple(map(len, rows)) for rows in (self.expected, self.actual, self.allowed)}) > 1:
            raise ValueError("expected, actual and allowed differ in shape")


class Difference(Struct, kw_only=True):
    """How one output of one feed differs."""

    kind: str  # "values", "shape", "dtype", "missing" or "input-changed"
    output: str
    feed: int
    reloaded: bool = False  # only the saved and reloaded engine was wrong
    expected_shape: list[int]
    actual_shape: list[int]
    expected_dtype: str
    actual_dtype: str
    wrong: int = 0
    total: int = 0
    worst: list[Element] = []
    window: Window | None = None
    rtol: float = 0.0
    atol: float = 0.0
    # The worst error over its allowance. None where no tolerance would pass.
    excess: float | None = None

    @property
    def fault_kind(self) -> str:
        """One of `KINDS`."""
        if self.kind != VALUES:
            return self.kind
        return NON_FINITE if self.worst and isinstance(self.worst[0].actual, str) else FINITE

    @property
    def stage(self) -> str:
        return "reload" if self.reloaded else "run"


class Shrinking(Struct, kw_only=True):
    runs: int = 0
    seconds: float = 0.0
    finished: bool = False  # false: time ran out, and the smallest case so far was kept


class OnBase(Struct):
    """What a finding's case came to on the base install."""

    outcome: Outcome
    detail: str = ""


class Repeats(Struct):
    """How often a case failed when it was run again, here and on the base."""

    runs: int = 0
    failed: int = 0
    base_runs: int = 0
    base_failed: int = 0


class Node(Struct):
    """An op of the program in which a failure was met, or a weight that several ops read."""

    op: str  # or the weight's name
    sources: list[int]  # the nodes that it reads from
    at_fault: bool = False
    readers: int = 0  # of a weight, in the whole program
    place: Place | None = None  # of an op in a saved model


class Culprit(Struct):
    """What a failure cannot do without."""

    ops: list[str]
    passes: list[str] = []  # those without which it passes
    graph: list[Node] = []  # of a large program, only the part around these ops
    of_ops: int = 0  # how many the program had
    runs: int = 0
    workaround: str = ""  # the lines of configuration with which the whole model passed
    no_workaround: str = ""  # why the one that was thought of is not given
    without: Outcome | None = None  # what became of the model without that op or pass
    model: str = ""  # the saved model's name
    places: list[Place] = []  # of `ops` in that model
    alike: list[Place] = []  # of the model's further ops of that type that fail alone in this way
    #: Of a reduction that was cut short, which names no op and no pass: the first and last op left.
    span: list[Place] = []

    @property
    def name(self) -> str:
        if self.span:
            return f"ops-{self.span[0].index}-to-{self.span[-1].index}"
        return self.passes[0] if self.passes else "+".join(self.ops[:4])


class Finding(Struct, kw_only=True):
    """One bug on one backend. Where it shows in other ops or ways too, those are its `others`."""

    op: str
    outcome: Outcome
    status: Status = "new"
    case: str = ""  # the case file, relative to the report folder
    id: str = ""  # made of a-z, 0-9, "_" and "-" only
    backend: str = ""
    count: int = 1
    summary: str = ""
    bug: str = ""  # the id of the listed bug that explains it
    cause: str = ""  # of that bug
    aside: Aside = ""  # likewise
    stage: str = ""
    log: str = ""
    precision: str = "fp32"
    mode: str = "dynamic"
    cells: dict[str, int] = {}  # its `count` by "fp16/dynamic"; 0 where only shrinking saw it
    feed: int = 0  # the failing feed in the case file
    shapes: dict[str, list[int]] = {}  # of the op's inputs in that feed, by slot
    difference: Difference | None = None
    error: str = ""  # the first, without its names and numbers
    ranks: list[int] = []  # of the candidates that it explains
    features: Features = {}
    trigger: Trigger | None = None
    shrinking: Shrinking | None = None
    flaky: bool = False
    repeats: Repeats | None = None  # of a flaky one
    elsewhere: dict[str, Outcome] = {}  # the case's outcome on the run's other backends
    blame: str = ""
    reproducer: str = ""  # the standalone script, relative to the report folder
    data: str = ""  # the script's tensors, if they are too many to stand in it
    replay: str = ""
    base: OnBase | None = None
    others: list[Finding] = []
    target: str = ""  # what was scanned, if the fault lies in another op, a pair or a pass
    culprit: Culprit | None = None
    source: CodeLine | None = None  # the line of the converters that is most likely at fault
    source_reason: str = ""
    converter: CodeLine | None = None  # the op's, at its first line
    marker: MarkerRule | None = None  # of the op
    calls: list[CodeLine] = []  # that raised or added the first wrong layer, outermost first
    network: str = ""  # a listing of the case's
    network_diff: str = ""  # from the base's

    def __post_init__(self) -> None:
        if any(other.others for other in self.others):
            raise ValueError("a finding's others have none of their own")

    @property
    def known(self) -> bool:
        """Whether it is listed or pre-existing, and so fails no scan."""
        return self.status != "new"

    @property
    def row(self) -> str:
        """The `op` of the result that counts its cases."""
        return self.target or self.op

    @property
    def signature(self) -> Signature:
        kind = self.difference.fault_kind if self.difference else ""
        return Signature(self.outcome, self.stage, kind, self.error)


class KnownBugStatus(Struct, kw_only=True):
    bug: str
    cause: str
    outcome: Outcome
    share: float  # of the op's candidates that its trigger covers
    status: str  # "reproduced", "fixed", "too-wide" or "not-run"
    baseline: str = ""  # the file of its entry, if that is in a baseline


class Tried(Struct, omit_defaults=True):
    rank: int  # the case's line in the output of `sample`, from 0
    outcome: Outcome
    detail: str = ""  # of a failure
    built: bool = False


class Depth(Struct):
    """How far a model in fp16 is off after its first ops."""

    ops: int
    last: str  # the type of the last of them
    error: float | None  # the largest, over the tensor's largest value; None if it is not finite
    place: Place | None = None  # of that op


class OpResult(Struct, kw_only=True):
    """One op on one backend."""

    op: str
    backend: str = ""
    model: bool = False  # whether `op` is the name of a saved model
    engines: int = 0
    networks: int = 0  # the cases that were judged by their network
    network_outcomes: dict[Outcome, int] = {}  # the part of `outcomes` that screening gave
    unconfirmed: int = 0  # network failures that their engine did not show
    networks_changed: int | None = None  # from the base's
    network_diff: str = ""  # of the smallest that changed
    comparisons: int = 0
    unstable: int = 0  # output elements that rounding decides, and that were not judged
    outcomes: dict[Outcome, int] = {}
    cells: dict[str, dict[Outcome, int]] = {}  # "fp16/dynamic" -> outcome -> count
    reasons: dict[Outcome, dict[str, int]] = {}  # outcome without a verdict -> reason -> count
    base_outcomes: dict[Outcome, int] = {}  # of the cases that ran on the base too
    tolerance_used: dict[str, float] = {}  # precision -> largest error over allowance that passed
    tried: list[Tried] = []
    reach: Reach = {}
    depths: list[Depth] = []
    unjudged: list[str] = []  # the blocks of a model that have no verdict, as no feed reached them
    workaround: str = ""  # the lines with which a model that is wrong in fp16 alone passed
    known_bugs: list[KnownBugStatus] = []
    masked: float = 0.0  # the share of its candidates that known bugs stand in for
    problems: list[str] = []  # what fails the op besides findings
    warnings: list[str] = []
    xfail: bool = False  # pytest expected it to fail, and it did
    cut_short: bool = False  # by the time budget or an interrupt
    seconds: float = 0.0

    @property
    def engine_outcomes(self) -> Counter[Outcome]:
        return Counter(self.outcomes) - Counter(self.network_outcomes)


class Base(Struct):
    """The install that a run was set against."""

    python: str
    versions: dict[str, str]
    origins: dict[str, str] = {}
    same_files: list[str] = []  # the backends for which it loads what this install does


class Converter(Struct):
    """How much of one function of the converters a scan reached."""

    ops: list[str]  # the PIR ops that it is registered for; none for a helper
    lines: int
    branches: int
    missed: list[str]  # lines, as "12", and branches, as "12>15"
    changed: list[str] = []  # the lines that differ from the base's
    unjudged: list[str] = []  # those of them that no judged case reached

    @property
    def lines_reached(self) -> int:
        return self.lines - sum(">" not in point for point in self.missed)

    @property
    def branches_reached(self) -> int:
        return self.branches - sum(">" in point for point in self.missed)


class Machine(Struct, kw_only=True):
    """What the started workers say of themselves."""

    backends: list[str]
    versions: dict[str, str]
    gpu: str | None
    notes: list[str]
    origins: dict[str, str] = {}
    base: Base | None = None
    converters: dict[str, Converter] = {}  # by "file:function"


class OpReport(Struct, kw_only=True):
    """What the scan of one op sends to the process that writes the results."""

    ops: list[OpResult] = []
    findings: list[Finding] = []
    cases: dict[str, str] = {}  # finding id -> case file text
    harvest: dict[str, str] = {}  # file name -> case file text
    replayed: list[Replayed] = []
    resolved: list[str] = []  # ids of earlier findings that now pass
    # For fitting triggers anew when rounds are merged: by finding id, and by backend.
    failed: dict[str, list[Features]] = {}
    passed: dict[str, list[Features]] = {}
    machine: Machine | None = None
    warm_at: float = 0.0  # when its workers were ready, in seconds since the epoch
    error: str = ""
    error_code: int = 0


class Replayed(Struct, kw_only=True):
    file: str
    backend: str
    outcome: Outcome
    detail: str = ""
    note: str = ""  # the file's own
    warnings: list[str] = []


class Run(Struct, kw_only=True):
    """One of the runs that a report was merged from."""

    id: str
    seed: int
    versions: dict[str, str]
    options: dict[str, Option]


class Results(Struct, kw_only=True):
    format: int = FORMAT
    backends: list[str] = []
    seed: int = 0
    versions: dict[str, str] = {}
    origins: dict[str, str] = {}  # of each package under test, its folder or file
    gpu: str | None = None
    base: Base | None = None
    notes: list[str] = []  # such as that TensorRT was not tested
    options: dict[str, Option] = {}
    shards: list[Shard] = []  # "2/8"
    id: str = ""  # tells a copy of this run from another run
    runs: list[Run] = []
    empty_runs: list[str] = []  # merged files that hold no op
    started: str = ""
    seconds: float = 0.0
    warm_after: float = 0.0  # seconds until the first op's workers were ready
    complete: bool = True  # false while running, and after an interrupt or a kill
    errors: list[str] = []  # why the run, or a part of it, could not be done
    not_run: list[str] = []  # ops that were selected and never started
    ops: list[OpResult] = []
    findings: list[Finding] = []
    replayed: list[Replayed] = []
    converters: dict[str, Converter] = {}
    harvest: list[str] = []  # case files, relative to the report folder

    def every_finding(self) -> list[Finding]:
        """With the others of each."""
        return [each for finding in self.findings for each in (finding, *finding.others)]


def encode(value: object) -> str:
    return msgspec.json.encode(value, enc_hook=str).decode()


def decode(text: str | bytes, kind: type[T]) -> T:
    return msgspec.json.decode(text, type=kind, dec_hook=lambda wanted, raw: wanted(str(raw)))

"""The interface between the harness and a backend."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from signal import Signals

from ..core.case import Arrays, Case, ShapeRange
from ..core.conversion import Conversion
from ..core.options import Options
from ..core.program import Array
from ..core.results import Converter

WORKSPACE_BYTES = 64 << 20  # what TensorRT may use while it builds and runs


class DeclinedError(Exception):
    """The backend does not take this case.

    `excused` means that the converter had no say, as when a helper op was left to Paddle, so that
    `must_convert` does not apply.
    """

    def __init__(
        self, reason: str, *, excused: bool = False, nodes: tuple[int, int] | None = None
    ) -> None:
        super().__init__(reason)
        self.excused, self.nodes = excused, nodes


class BlockedError(Exception):
    """This install cannot run the converter, which is no fault of the converter's."""


@dataclass(frozen=True)
class BackendInfo:
    """What a started backend says about itself."""

    versions: dict[str, str]
    gpu: str | None = None
    notes: tuple[str, ...] = ()
    precisions: tuple[str, ...] = ("fp32", "fp16")
    device_inputs: bool = False
    takes_pir: bool = False  # cases of PIR ops, whose models are JSON
    # The values of `Case.usage` that it takes besides "plain".
    usages: tuple[str, ...] = ()
    # Input dtypes whose values this machine cannot judge, with the reason.
    blocked_dtypes: Mapping[str, str] = field(default_factory=dict)
    # Input dtypes that it declines whatever the op, so that a scan tries no such case.
    refused_dtypes: tuple[str, ...] = ()
    # A regular expression: a log line that matches it is the converter's refusal.
    refusal: str | None = None
    # A regular expression: a failure whose log matches it is this machine's, not the converter's.
    machine_fault: str | None = None
    # Its rewriting passes, of which a case may choose some. Patterns need a backend that has them.
    passes: tuple[str, ...] = ()
    # Without those: the passes before its converters, which the reduction of a model may drop.
    early_passes: tuple[str, ...] = ()
    # The functions whose lines and branches it can count.
    converters: Mapping[str, Converter] = field(default_factory=dict)
    # The folder or file of each package under test. The harness adds the modules in `versions`.
    origins: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Model:
    """A serialized Paddle program and its parameter file."""

    program: bytes
    records: Sequence[tuple[bytes, Array]]  # of the parameter file: each weight after its header

    @property
    def params(self) -> bytes:
        return b"".join(part for head, array in self.records for part in (head, array.tobytes()))

    def write(self, folder: Path, suffix: str = ".pdmodel") -> tuple[str, str]:
        program, params = folder / f"model{suffix}", folder / "model.pdiparams"
        program.write_bytes(self.program)
        with params.open("wb") as file:
            file.writelines(head + array.tobytes() for head, array in self.records)
        return str(program), str(params)


@dataclass(frozen=True)
class Job:
    """A case with its models. `single` is `model` with every float16 tensor as float32."""

    case: Case
    model: Model
    single: Model
    output_dtypes: Mapping[str, str]
    #: Of a split case, whose models hold the copies: those that Paddle makes, with their ranges.
    crossing: Mapping[str, ShapeRange] = field(default_factory=dict)
    #: Of a calibrated case: the largest absolute value of each float input, weight and output.
    largest: Mapping[str, float] = field(default_factory=dict)


@dataclass
class Engine:
    """A built case.

    `run` maps a feed to the outputs. `reload` saves the engine, loads it again and returns the
    loaded one's `run`. `read_inputs` returns the device inputs as they are after a run.
    `blocked` names the outputs whose values this machine cannot judge, with the reason; if even
    their shapes cannot be trusted, `runnable` is false.
    """

    run: Callable[[Arrays], Arrays]
    reload: Callable[[], Callable[[Arrays], Arrays]] | None = None
    read_inputs: Callable[[], Arrays] = dict
    blocked: dict[str, str] = field(default_factory=dict)
    runnable: bool = True
    nodes: tuple[int, int] | None = None  # engines, and other ops with feed and fetch
    close: Callable[[], object] = tuple
    unproven: str = ""  # if given, why right outputs would be no pass
    eliminated: bool = False  # by a pass, which may have removed too much, so the rest still runs
    wears_out: bool = False  # whether its worker should be replaced afterwards
    outside: Sequence[str] = ()  # the types of the ops that Paddle runs beside the engines


@dataclass
class Change:
    """What a workaround asks of a route. The ops are a model's, by index."""

    passes: list[str] = field(default_factory=list)  # to drop
    outside: list[int] = field(default_factory=list)  # to leave to Paddle
    in_float: list[int] = field(default_factory=list)  # to keep in fp32


class Backend(ABC):
    """Builds engines inside a worker process. Import heavy packages no earlier than `start`."""

    #: Whether workers get the GPU, the pip-installed NVIDIA libraries and more spares.
    needs_gpu = False
    #: The steps between Paddle and a result. Set beside other routes, they say where a fault lies.
    route: tuple[str, ...] = ()
    #: The function with which `build` makes its engine. A finding's script is a copy of it.
    standalone_build: Callable[[Job, Path], Engine] | None = None
    #: `BackendInfo.refusal`, for the script of a declined case.
    refusal: str | None = None
    _loads_tensorrt = False  # even without a GPU, so that its scripts need NVIDIA's libraries
    # A signal that its process can outlive in `build`, with part of the last line logged before.
    _harmless_crash: tuple[Signals, str] | None = None
    _of_source = False  # whether it runs Paddle 3's converters, which a source folder can provide
    _screens = False  # whether it can judge a case by its network, with `_screen`
    _builds = True  # if not, `build` screens too
    _quick = False  # whether a build takes milliseconds
    _shares_bugs_of: tuple[str, ...] = ()  # backends with the same converters
    # Given a job, its failing feed and the right outputs, it raises if the fault lies in a step
    # before the converters.
    _check_route: Callable[[Job, Arrays, Arrays], None] | None = None
    _scan_options = Options()  # set before `start`
    _conversion = Conversion()  # a new one is set before each job, for the backend to fill in

    @abstractmethod
    def start(self) -> BackendInfo:
        """Load and warm up. Raise `UnavailableError`, with the remedy, if that cannot be done."""

    @abstractmethod
    def build(self, job: Job, folder: Path) -> Engine:
        """Build an engine, or raise `DeclinedError`. `folder` is empty, and removed afterwards."""

    @staticmethod
    def _workaround(model: Case, change: Change) -> list[str]:
        """The lines of configuration for it, which `build` runs when a case has them as a trial."""
        return []

    @classmethod
    def _falls_back(cls) -> bool:
        """Whether Paddle runs the ops of a model that it declines. An export has left Paddle."""
        return "Paddle2ONNX" not in cls.route

    def _screen(self, job: Job, folder: Path) -> Engine:
        """In place of an engine, what evaluates the job's network. Jobs share `folder`."""
        return self.build(job, folder)

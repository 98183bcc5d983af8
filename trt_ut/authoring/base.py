"""The base class of op modules."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..core.case import Case, Tolerance
from ..core.pir import is_pir
from ..core.program import Outputs, ProgramConfig, append_op
from .calls import call_program
from .known import KnownBug
from .strategies import Draw


class TrtLayerAutoScanTest:
    """Describes the programs that native Paddle accepts for one op.

    Set `op` and write `sample_program`; the harness draws the rest. A subclass without an `op`
    is a shared base, and is not collected. docs/op-modules.md is the guide.
    """

    #: The op's name: a PIR op's, such as "pd_op.roll", or a legacy op's type.
    op: str = ""
    #: The output slots that `program` fills and may fetch.
    outputs: Outputs = ("Out",)
    known_bugs: Sequence[KnownBug] = ()
    #: For int8: the input slots to quantize, each with its channel axis or None. Empty if the
    #: program quantizes by itself.
    quantized: Mapping[str, int | None] | None = None
    #: Whether `sample_program` uses `draw.enlarge`, to give some cases the sizes of real models.
    large_cases: bool = False
    #: Whether Paddle takes a size of 0 for any dim but those given to `draw.never_empty`.
    empty_cases: bool = False
    #: Whether a step of the op's formula can overflow half where its result does not.
    huge_cases: bool = False
    #: Whether the op defines a result for NaN and infinities, or for infinities alone.
    non_finite_cases: bool = False
    infinite_cases: bool = False
    #: Forms that selection might pass over, as functions of a case. One of each comes early.
    must_draw: Sequence[Callable[[Case], object]] = ()
    #: Whether `op` names a pass of Paddle, and `sample_program` draws a graph that it rewrites.
    pattern: bool = False
    #: Attributes and inputs that cannot change an inference result, each with the reason.
    no_effect: Mapping[str, str] = {}
    #: Overrides of the tolerance table, by precision.
    tolerances: Mapping[str, Tolerance] = {}

    def sample_program(self, draw: Draw) -> ProgramConfig:
        """Draw one valid program."""
        raise NotImplementedError(f"{type(self).__name__} does not define sample_program")

    def must_convert(self, case: Case) -> bool:
        """Whether it is a failure if Paddle-TRT leaves this case's op outside the engine."""
        return False

    def call(
        self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any
    ) -> ProgramConfig:
        """The program of PIR ops that a function of Paddle's makes, or one of your own.

        Tensors and dims may stand anywhere among the arguments, also in lists and tuples.
        """
        if not is_pir(self.op):
            raise TypeError(f"self.call makes PIR ops, so `op` must be such as 'pd_op.{self.op}'")
        caller = sys._getframe(1)
        place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        return call_program(self.op, function, arguments, keywords, place)

    def program(self, *, outputs: Outputs | None = None, **arguments: Any) -> ProgramConfig:
        """A program of this legacy op alone.

        A tensor or a list of tensors is an input, None is left out, and anything else is an
        attribute. `outputs` lists slots, or maps them to their numbers of tensors.
        """
        if is_pir(self.op):
            raise TypeError(f"self.program makes legacy ops. For {self.op}, use self.call.")
        return append_op(ProgramConfig([], {}, []), self.op, outputs or self.outputs, arguments)

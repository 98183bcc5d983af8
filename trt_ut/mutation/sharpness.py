"""How many faulty converters a sample of cases catches."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from msgspec import Struct

from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..core.outcomes import Outcome
from ..engine.target import Target
from ..execute.executor import Executor
from ..oracle.compare import Expectation
from .mutants import Mutant, mutants, pir_proto


class Sharpness(Struct):
    op: str
    cases: int = 0
    invalid: list[str] = []  # why native Paddle rejected each such case
    caught: list[str] = []
    missed: list[str] = []
    excused: dict[str, str] = {}
    needless_excuses: list[str] = []  # for a mutant that was caught, or that does not exist


def measure(target: Target, cases: Iterable[Case], executor: Executor) -> Sharpness:
    result, excuses, valid = Sharpness(target.op), target.no_effect, []
    for case in cases:
        prepared = executor.prepare(case)
        result.cases += 1
        if prepared.job:
            valid.append(prepared)
        elif prepared.outcome is Outcome.INVALID:
            result.invalid.append(prepared.detail)
    proto = pir_proto(each.case for each in valid) if target.pir else executor.describe(target.op)
    for mutant in mutants(proto):
        if _is_caught(mutant, valid, executor):
            result.caught.append(mutant.key)
        elif excuses.get(mutant.key, "").strip():
            result.excused[mutant.key] = excuses[mutant.key]
        else:
            result.missed.append(f"{mutant.key}: {mutant.description}")
    result.needless_excuses = [key for key in excuses if key not in result.excused]
    return result


def _is_caught(mutant: Mutant, cases: Sequence[Prepared], executor: Executor) -> bool:
    for right in cases:
        case = right.case
        mutated = mutant.apply(case)
        if mutated is None:
            continue
        wrong = executor.prepare(mutated, magnitudes=False)
        if not wrong.job:
            return True  # a converter that raises or dies on a valid case is a finding too
        for index, outputs in enumerate(wrong.expected):
            expected = right.expected[index]
            dtypes = {name: array.dtype.name for name, array in expected.items()}
            expectation = Expectation(case, index, expected, right.magnitudes[index], dtypes)
            if expectation.compare(outputs)[0]:
                return True
    return False

"""How many faulty converters a sample of cases catches."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from ..backends.paddle.reference import Prepared
from ..core.case import Case
from ..execute.executor import Lab
from ..oracle.compare import Expectation
from .mutants import Mutant, mutants


class Sharpness(Struct):
    op: str
    cases: int = 0
    invalid: list[str] = []  # why native Paddle rejected each such case
    caught: list[str] = []
    missed: list[str] = []
    excused: dict[str, str] = {}
    needless_excuses: list[str] = []  # for a mutant that was caught, or that does not exist


def measure(op: str, cases: Iterable[Case], excuses: Mapping[str, str], lab: Lab) -> Sharpness:
    result, valid = Sharpness(op), []
    for case in cases:
        prepared = lab.prepare(case)
        result.cases += 1
        if isinstance(prepared, Prepared):
            valid.append(prepared)
        elif prepared.outcome == "invalid":
            result.invalid.append(prepared.detail)
    for mutant in mutants(lab.describe(op)):
        if _is_caught(mutant, valid, lab):
            result.caught.append(mutant.key)
        elif excuses.get(mutant.key, "").strip():
            result.excused[mutant.key] = excuses[mutant.key]
        else:
            result.missed.append(f"{mutant.key}: {mutant.description}")
    result.needless_excuses = [key for key in excuses if key not in result.excused]
    return result


def _is_caught(mutant: Mutant, cases: Sequence[Prepared], lab: Lab) -> bool:
    for right in cases:
        case = right.job.case
        mutated = mutant.apply(case)
        if mutated is None:
            continue
        wrong = lab.prepare(mutated, magnitudes=False)
        if not isinstance(wrong, Prepared):
            return True  # a converter that raises or dies on a valid case is a finding too
        for index, outputs in enumerate(wrong.expected):
            expected = right.expected[index]
            dtypes = {name: array.dtype.name for name, array in expected.items()}
            expectation = Expectation(case, index, expected, right.magnitudes[index], dtypes)
            if expectation.compare(outputs)[0]:
                return True
    return False

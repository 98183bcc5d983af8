"""A failing verdict as a finding."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace

from ..core.features import features_of, operands_of, ops_of
from ..core.files import CaseText, dump_case
from ..core.results import Finding, OnBase
from ..core.verdict import Verdict

_MAX_EXPECTED_ELEMENTS = 4096  # a case file's expected outputs are for people to read


def make_finding(op: str, backend: str, verdict: Verdict) -> Finding:
    case = verdict.case
    digest = hashlib.sha256(f"{backend}{case.fingerprint}".encode()).hexdigest()[:6]
    return Finding(
        op=op,
        outcome=verdict.outcome,
        id=f"{re.sub('[^a-z0-9_]', '_', op.lower())[:60]}-{digest}",
        backend=backend,
        summary=verdict.detail,
        stage=verdict.stage,
        log=verdict.log,
        precision=case.precision,
        mode=case.mode,
        feed=verdict.feed,
        shapes={
            slot: list(operands[0].arrays[verdict.feed].shape)
            for slot, operands in (
                operands_of(case, case.subject) if "" in ops_of(case) else {}
            ).items()
        },
        difference=verdict.difference,
        error=verdict.error,
        base=OnBase(verdict.base.outcome, verdict.base.detail) if verdict.base else None,
        features=features_of(case),
        culprit=verdict.culprit,
    )


def case_file_text(verdict: Verdict) -> str:
    size = sum(array.size for outputs in verdict.expected for array in outputs.values())
    noted = replace(verdict.case, note=verdict.case.note or f"{verdict.outcome}: {verdict.detail}")
    text = CaseText(dump_case(noted, verdict.expected if size <= _MAX_EXPECTED_ELEMENTS else ()))
    text.case = noted
    return text

"""index.html: one page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import jinja2
from markupsafe import Markup
from msgspec.structs import replace

from ..core.case import Case
from ..core.outcomes import Outcome
from ..core.results import Finding, Results
from . import display
from .matrix import STATUSES, build_matrix
from .text import fixed_bugs
from .verdict import verdict

_ID = re.compile(r"[a-z0-9_-]+")
_RELATIVE_PATH = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)


def render_html(results: Results, cases: Mapping[str, Case]) -> str:
    """The page. `cases` holds the findings' cases by id, and may lack some."""
    results = _with_backends(results)
    results.findings.sort(key=lambda found: (found.known, found.op, -found.count))
    findings = results.every_finding()
    anchored = dict(zip(_anchors(findings), findings, strict=True))
    matrix = build_matrix(results, anchored)
    totals: Counter[Outcome] = Counter()
    for op in results.ops:
        totals.update(op.outcomes)
    code, sentence = verdict(results)
    script = _asset("heatmaps.js") + _asset("report.js")
    template = _environment().get_template("index.html")
    page = template.render(
        results=results,
        code=code,
        sentence=sentence,
        matrix=matrix,
        findings=anchored,
        fixed=fixed_bugs(results),
        cases=cases,
        totals=totals,
        style=_asset("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="backslashreplace").decode()  # a log may hold lone surrogates


def _with_backends(results: Results) -> Results:
    """Results that name no backend belong to the run's first."""
    first = results.backend or next(iter(results.backends), "")
    ops = [replace(op, backend=op.backend or first) for op in results.ops]
    findings = [replace(found, backend=found.backend or first) for found in results.findings]
    names = [first, *results.backends, *(op.backend for op in ops), *(f.backend for f in findings)]
    backends = [name for name in dict.fromkeys(names) if name]
    return replace(results, backends=backends, ops=ops, findings=findings)


def _anchors(findings: list[Finding]) -> list[str]:
    uses = Counter(found.id for found in findings)
    return [
        f"finding-{found.id}" if _ID.fullmatch(found.id) and uses[found.id] == 1 else f"entry-{n}"
        for n, found in enumerate(findings)
    ]


@cache
def _asset(name: str) -> Markup:
    return Markup((files("trt_ut.report") / "templates" / name).read_text(encoding="utf-8"))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("trt_ut.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["linkable"] = lambda path: bool(_RELATIVE_PATH.fullmatch(path))
    environment.globals.update(STATUSES=STATUSES)
    environment.filters.update(
        count=display.count,
        duration=display.duration,
        element_error=display.element_error,
        heat_data=display.heat_data,
        in_order=display.in_order,
        number=display.number,
        op_text=display.op_text,
        percent=display.percent,
        rounded_up=display.rounded_up,
        tensor_text=display.tensor_text,
    )
    return environment

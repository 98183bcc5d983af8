"""index.html: one page that needs no other file and no network."""

from __future__ import annotations

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from importlib import resources
from urllib.parse import urlencode

import jinja2
from markupsafe import Markup

from ..core.case import Case
from ..core.outcomes import Outcome
from ..core.results import Results
from . import display, phrases
from .drawing import bar_length, laid_out
from .listing import list_findings
from .matrix import STATUSES, build_matrix, in_column_order
from .opening import opening_of
from .packing import pack_files, pack_json
from .text import (
    accept_command,
    converter_reach,
    culprit_text,
    fixed_bugs,
    is_fixed,
    marker_text,
    network_remarks,
    repeats_text,
    replay_command,
    same_files_warning,
    source_text,
    where_text,
    without_text,
)
from .verdict import verdict

_RELATIVE_PATH = re.compile(r"(\w[\w.-]*/)*\w[\w.-]*", re.ASCII)
_STYLES = ("page.css", "findings.css")
_SCRIPTS = ("files.js", "heatmaps.js", "filters.js", "address.js")


def render_html(
    results: Results, cases: Mapping[str, Case], files: Mapping[str, bytes] | None = None
) -> str:
    """The page. `cases` holds the findings' cases by id, and `files` their files by path.

    Either may lack some.
    """
    listed = list_findings(results)
    totals: Counter[Outcome] = Counter()
    for op in results.ops:
        totals.update(op.outcomes)
    code, sentence = verdict(results)
    script = Markup().join(map(_asset, _SCRIPTS))
    template = _environment().get_template("index.html")
    page = template.render(
        results=results,
        code=code,
        sentence=sentence,
        same_files=same_files_warning(results.base, results.backends),
        listed=listed,
        model=opening_of(results, listed["new"]),
        matrix=build_matrix(results, listed),
        fixed=fixed_bugs(results),
        converter_reach=converter_reach(results),
        cases=cases,
        packed=pack_files(files or {}),
        totals=totals,
        style=Markup().join(map(_asset, _STYLES)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page.encode(errors="backslashreplace").decode()  # a log may hold lone surrogates


@cache
def _asset(name: str) -> Markup:
    path = resources.files("trt_ut.report") / "templates" / name
    return Markup(path.read_text(encoding="utf-8"))


class _Unindented(jinja2.PackageLoader):
    """A template's indentation would be repeated for every op and finding."""

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, None]:
        source, path, _ = super().get_source(environment, template)
        return re.sub(r"(?m)^ +", "", source), path, None


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_Unindented("trt_ut.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.tests["linkable"] = lambda path: bool(_RELATIVE_PATH.fullmatch(path))
    environment.globals.update(STATUSES=STATUSES, phrases=phrases, is_fixed=is_fixed)
    environment.filters.update(
        accept_command=accept_command,
        bar_length=bar_length,
        count=display.count,
        culprit_text=culprit_text,
        where_text=where_text,
        without_text=without_text,
        laid_out=laid_out,
        duration=display.duration,
        element_error=display.element_error,
        heat_data=display.heat_data,
        in_column_order=in_column_order,
        in_order=display.in_order,
        number=display.number,
        op_text=display.op_text,
        pack=pack_json,
        percent=display.percent,
        query=partial(urlencode, errors="replace"),
        network_remarks=network_remarks,
        repeats_text=repeats_text,
        source_text=source_text,
        marker_text=marker_text,
        replay_command=replay_command,
        rounded_up=display.rounded_up,
        some=display.some,
        tensor_text=display.tensor_text,
        times=display.times,
    )
    return environment

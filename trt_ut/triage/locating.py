"""From a failing case's network to the line of the converters that is at fault."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping

import numpy as np

from ..backends.paddle.pir.source import PACKAGE
from ..backends.paddle.pir.translation import TranslationError
from ..core.outcomes import NON_FINITE
from ..core.results import Converter, Finding
from ..core.verdict import Verdict
from ..network.data import CodeLine, Layer, NetworkError, UnsupportedError
from ..network.evaluate import Evaluator
from ..network.listing import Listing

_LISTED_LAYERS = 24
_DIFF_LINES = 40
_IN_THE_NETWORK = "the conversion, which makes a wrong network or none"
_IN_THE_ENGINE = "TensorRT, or the converter's use of what it lacks: the network is right"


def locate(
    finding: Finding, verdict: Verdict, screened: Verdict, converters: Mapping[str, Converter]
) -> None:
    """`verdict` is the finding's, and `screened` is that on the network of its case."""
    if verdict.error.startswith(TranslationError.__name__):
        return  # no converter is at fault
    conversion = screened.conversion
    if conversion.converter and screened.outcome.judged:
        finding.blame = _IN_THE_NETWORK if screened.failed else _IN_THE_ENGINE
    layer, reason = _wrong_layer(screened)
    stack = layer.stack if layer else ()
    if conversion.raised and not stack:
        stack, reason = conversion.raised, "this line raises the error"
    edits = list(_reached_edits(screened, converters)) if screened.changed else []
    finding.calls = list(stack)
    if not (finding.culprit and finding.culprit.span):  # which names no op
        finding.converter, finding.marker = conversion.converter, conversion.marker
    if edits:
        functions = {each.function for each in stack}
        finding.source = min(edits, key=lambda e: (e not in stack, e.function not in functions))
        others = f", as it does {len(edits) - 1} more" * (len(edits) > 1)
        finding.source_reason = f"the change touches this line, and the case runs it{others}"
    elif stack:
        finding.source, finding.source_reason = stack[0], reason
    elif finding.converter:
        which = "one of the ops" if finding.culprit and finding.culprit.ops[1:] else "the op"
        finding.source, finding.source_reason = finding.converter, f"it converts {which}"
    if conversion.network:
        finding.network = Listing(conversion.network).text(_LISTED_LAYERS, layer)
    finding.network_diff = network_diff(screened) if screened.changed else ""


def network_diff(verdict: Verdict) -> str:
    """From the base's network to this install's."""
    assert verdict.base
    new, old = (each.conversion.network for each in (verdict, verdict.base))
    if new and old:
        lines = Listing(new).diff(Listing(old))
    else:
        lines = [f"{mark} {_made(each)}" for mark, each in (("-", verdict.base), ("+", verdict))]
    return "\n".join(lines[:_DIFF_LINES] + ["..."] * (len(lines) > _DIFF_LINES))


def _made(verdict: Verdict) -> str:
    network = verdict.conversion.network
    return f"a network of {len(network.layers)} layers" if network else f"none: {verdict.detail}"


def _wrong_layer(verdict: Verdict) -> tuple[Layer | None, str]:
    """The first, where that can be told, and how. A wrong number alone points to none."""
    network, base = verdict.conversion.network, verdict.base and verdict.base.conversion.network
    if layer := verdict.conversion.failing_layer:
        return layer, "this line adds the layer that fails"
    if network and base and verdict.changed:
        first = Listing(network).first_change(Listing(base))
        return first, "this line adds the first layer that differs from the base's"
    if network and verdict.signature.kind == NON_FINITE:
        feed = verdict.case.feeds[verdict.feed]
        with contextlib.suppress(NetworkError, UnsupportedError):
            values = Evaluator(network).trace({k: np.atleast_1d(a) for k, a in feed.items()})
            for tensor in [t for t in values if not np.isfinite(values[t]).all()][:1]:
                told = "this line adds the first layer that gives NaN or infinity"
                return network.makers.get(tensor), told
    return None, ""


def _reached_edits(verdict: Verdict, converters: Mapping[str, Converter]) -> Iterator[CodeLine]:
    for key, each in converters.items():
        file, _, function = key.partition(":")
        for line in each.changed:
            if line in verdict.conversion.reached.get(file, ()):
                yield CodeLine(f"{PACKAGE}/{file}", int(line), function)

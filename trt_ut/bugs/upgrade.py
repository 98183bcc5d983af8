"""Brings what earlier releases stored up to today's formats. No other code knows the old ones."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ..core.outcomes import FINITE, NON_FINITE, VALUES

Document = dict[str, Any]


def upgrade_results(results: Document) -> Document:
    """From format 1. What is not as that format has it is left for the reader to refuse."""
    if results.get("format") != 1:
        return results
    digest = hashlib.sha256(repr(results).encode()).hexdigest()[:32]
    backend = results.pop("backend", "")
    results |= {"format": 2, "id": results.get("id") or digest}
    results["backends"] = results.get("backends") or [backend] * bool(backend)
    for op in _objects(results, "ops"):
        op["backend"] = op.get("backend") or backend
        for bug in _objects(op, "known_bugs"):
            bug["bug"] = bug.get("cause", "")
    for first in _objects(results, "findings"):
        for finding in (first, *_objects(first, "others")):
            finding["backend"] = finding.get("backend") or backend
            finding["bug"], finding["error"] = finding.get("cause", ""), finding.pop("said", "")
            if finding.pop("known", False) and finding.get("status", "new") == "new":
                finding["status"] = "known"
    return results


def upgrade_entry(text: str) -> str:
    """An entry's file, from a baseline or from the history of releases 0.1 and 0.2."""
    if '"said"' not in text and not text.startswith('{"finding"'):
        return text
    try:
        stored = json.loads(text)
        if "finding" in stored:
            stored = {**json.loads(stored["case"]), "bug": _of_the_history(stored["finding"])}
        if "said" in stored["bug"]:
            stored["bug"]["error"] = stored["bug"].pop("said")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return text  # the reader says what is wrong with it
    return json.dumps(stored)


def _of_the_history(finding: Document) -> Document:
    difference, trigger = finding.get("difference") or {}, finding.get("trigger") or {}
    kind = difference.get("kind", "")
    if kind == VALUES:
        kind = NON_FINITE if isinstance(difference["worst"][0]["actual"], str) else FINITE
    shrunk = (finding.get("shrinking") or {}).get("finished")
    return {
        **{key: finding[key] for key in ("op", "outcome", "stage")},
        "backends": [finding["backend"]],
        "kind": kind,
        "error": finding.get("said") or None,
        "trigger": {"requires": {}, **trigger} if shrunk else {"requires": {}},
    }


def _objects(document: Document, key: str) -> list[Document]:
    items = document.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []

"""Names that would be ignored without a word, each with the nearest one that would not."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable, Iterator

import msgspec

from .case import Tolerance
from .schema import CaseJson, OpJson, RangeJson, TensorJson

_Object = dict[str, msgspec.Raw]


class _Outline(msgspec.Struct):
    """The objects within a case file whose keys are fixed."""

    ops: list[_Object]
    feeds: list[dict[str, _Object]]
    weights: dict[str, _Object] | None = None
    profile: dict[str, _Object] | None = None
    tolerance: _Object | None = None


def unknown_names(what: str, given: Iterable[str], known: Collection[str]) -> Iterator[str]:
    for name in given:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), {k.lower() for k in known}, 1, 0.5)
            hint = next((f" Did you mean {k!r}?" for k in known if [k.lower()] == near), "")
            yield f"{what} {name!r}.{hint}"


def unknown_keys(text: str) -> list[str]:
    """Of a case file that has been read without an error."""
    outline = msgspec.json.decode(text, type=_Outline)
    tensors = [t for group in (*outline.feeds, outline.weights or {}) for t in group.values()]
    places = {
        "a case file": (
            [msgspec.json.decode(text, type=_Object)],
            [*CaseJson.__struct_fields__, "bug"],
        ),
        "an op": (outline.ops, OpJson.__struct_fields__),
        "a tensor": (tensors, TensorJson.__struct_fields__),
        "a profile": ((outline.profile or {}).values(), RangeJson.__struct_fields__),
        "a tolerance": ([outline.tolerance or {}], Tolerance.__dataclass_fields__),
    }
    return [
        warning
        for place, (objects, known) in places.items()
        for warning in unknown_names(
            f"{place} has no key", {k: 0 for o in objects for k in o}, known
        )
    ]

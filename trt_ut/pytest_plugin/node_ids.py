"""The names of scan items. Under xdist, they are all that the controller knows of an item."""

from __future__ import annotations

import re
from functools import cache

_NAME = re.compile(r"::(?!test)\w+\[(.+?)(?:-round(\d+))?\]$")


def item_name(test: str, op: str, number: int, rounds: int) -> str:
    return f"{test}[{op}]" if rounds == 1 else f"{test}[{op}-round{number + 1}]"


def without_round(node_id: str) -> str:
    """What the rounds of one op class have in common."""
    return re.sub(r"-round\d+\]$", "]", node_id)


@cache
def op_and_round(node_id: str) -> tuple[str, int] | None:
    """Rounds count from 0."""
    found = _NAME.search(node_id)
    return (found[1], int(found[2] or 1) - 1) if found else None

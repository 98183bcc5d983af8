"""The known bugs that lookup_table and lookup_table_v2 share."""

import trt_ut as t

from ..bugs import trt_bugs


def _lacks_leading_dims(case: t.Case) -> bool:
    """Whether lookup_table's converter finds no dim before the ids' trailing 1."""
    return case.dynamic and case.op.type == "lookup_table" and case.input("Ids").rank == 1


def _looks_up_padding(case: t.Case) -> bool:
    if not case.dynamic or _lacks_leading_dims(case):
        return False
    padding = case.attrs["padding_idx"]
    feeds = zip(case.input("Ids").arrays, case.input("W").arrays, strict=True)
    return any((ids == padding).any() and table[padding].any() for ids, table in feeds)


def padding_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-padding",
        "The converter ignores padding_idx, and gives that row of the table instead of zeros.",
        {"mismatch": _looks_up_padding},
    )

"""The known bugs that lookup_table and lookup_table_v2 share."""

from typing import Any

import numpy as np

import trt_ut as t

from ..bugs import export_bugs, trt_bugs


def _lacks_leading_dims(case: t.Case) -> bool:
    """Whether lookup_table's converter finds no dim before the ids' trailing 1."""
    return case.dynamic and case.op.type == "lookup_table" and case.input("Ids").rank == 1


def _padding_rows(case: t.Case) -> list[Any]:
    """The table's row at padding_idx, in each feed that looks it up."""
    padding = case.attrs["padding_idx"]
    feeds = zip(case.input("Ids").arrays, case.input("W").arrays, strict=True)
    return [table[padding] for ids, table in feeds if (ids == padding).any()]


def _looks_up_padding(case: t.Case) -> bool:
    converts = case.dynamic and not _lacks_leading_dims(case)
    return converts and any(row.any() for row in _padding_rows(case))


def padding_bugs(op: str) -> list[t.KnownBug]:
    return trt_bugs(
        f"{op}-trt-padding",
        "The converter ignores padding_idx, and gives that row of the table instead of zeros.",
        {"mismatch": _looks_up_padding},
    ) + export_bugs(
        f"{op}-non-finite-padding",
        "The export multiplies the row at padding_idx by 0, which makes NaN of NaN and infinities.",
        {"mismatch": lambda case: not all(np.isfinite(row).all() for row in _padding_rows(case))},
    )

"""Reading and writing case files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import msgspec

from .case import Arrays, Case, ShapeRange
from .errors import UsageError
from .program import Array, OpConfig
from .schema import (
    FORMAT,
    CaseJson,
    FieldError,
    Header,
    OpJson,
    RangeJson,
    TensorJson,
    decode_tensor,
    encode_tensor,
    json_number,
)
from .spelling import unknown_keys
from .validate import validate

MAX_FILE_BYTES = 256 << 20
_STRING_OR_WORD = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|-?Infinity|NaN')
_QUOTED = {"NaN": '"nan"', "Infinity": '"inf"', "-Infinity": '"-inf"'}
# What a case and its file hold in the same form.
_PLAIN_FIELDS = {
    "subject", "outputs", "output_dtypes", "max_batch_size", "tolerance", "lod",
    "expected_nodes", "declared_shapes", "value_mix", "graph", "pattern", "passes", "usage",
}  # fmt: skip


class CaseText(str):
    """A case file's text with its case at hand, since a large one is slow to read again."""

    case: Case


def read_json_text(path: Path) -> str:
    """The text of a JSON file in UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    too_large = UsageError(f"{path}: the file is over the limit of 256 MiB")
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)  # a pipe has no size
        if len(data) > MAX_FILE_BYTES:
            raise too_large
        return data.decode(json.detect_encoding(data))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8 or UTF-16 text: {error}") from None


def write_whole(path: Path, data: bytes) -> None:
    """A reader sees the old file or the new one, however the writer ends."""
    partial = path.with_name(f".trt_ut-{os.getpid()}.partial")
    partial.write_bytes(data)
    partial.replace(path)


def file_name(name: str) -> str:
    return re.sub("[^a-z0-9_-]", "_", name)


def shipped_folder(name: str) -> Path:
    """The checkout's folder of that name, or else the installed copy."""
    package = Path(__file__).parents[1]
    return (package.parent if (package.parent / "setup.cfg").is_file() else package) / name


def load_case(path: str | Path) -> Case:
    """Read a case file. A bad one raises `UsageError`, naming the file and the field."""
    return parse_case(read_json_text(Path(path)), str(path))


def parse_case(text: str, source: str = "case") -> Case:
    text = str(text)  # msgspec takes no subclass
    if "NaN" in text or "Infinity" in text:  # as Python's json writes them
        text = _STRING_OR_WORD.sub(lambda found: _QUOTED.get(found[0], found[0]), text)
    try:
        version = msgspec.json.decode(text, type=Header, strict=False).format
        if not 1 <= version <= FORMAT:
            remedy = "; upgrade trt_ut" if version > FORMAT else ""
            problem = f"is {version}, but this release reads 1 to {FORMAT}{remedy}"
            raise FieldError("format", problem)
        case = _from_json(msgspec.json.decode(text, type=CaseJson, strict=False))
        validate(case)
        case = replace(case, warnings=tuple(unknown_keys(text)))
    except (msgspec.ValidationError, FieldError) as error:
        raise UsageError(f"{source}: {error}") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{source}: not valid JSON: {error}{_place(text, str(error))}") from None
    return case


def _place(text: str, error: str) -> str:
    """The line that a byte offset in the message means, and what stands there."""
    if not (offset := re.search(r"\(byte (\d+)\)", error)):
        return ""
    data, start = text.encode(errors="replace"), int(offset[1])
    there = data[start : start + 20].decode(errors="replace").partition("\n")[0]
    return f", on line {len(data[: start + 1].splitlines())} at {there!r}"


def fits_a_file(case: Case) -> bool:
    """A part of a model that would not reduce may be too large to be read again."""
    elements = sum(a.size for arrays in (case.weights, *case.feeds) for a in arrays.values())
    return not case.graph or elements <= MAX_FILE_BYTES // 14


def dump_case(case: Case, expected: Sequence[Arrays] = ()) -> str:
    """A case as one line of JSON."""
    profile = case.profile
    document = CaseJson(
        format=3 if case.usage != "plain" else 2 if case.passes is not None or case.is_pir else 1,
        ops=[*map(_op_json, case.ops)],
        profile=None if profile is None else {k: RangeJson(**asdict(profile[k])) for k in profile},
        weights=_encode(case.weights),
        feeds=[_encode(feed) for feed in case.feeds],
        expected=[_encode(outputs) for outputs in expected],
        precision=case.precision,  # type: ignore[arg-type]
        device_inputs=list(case.device_inputs),
        note=case.note or None,
        **{name: getattr(case, name) for name in _PLAIN_FIELDS},
    )
    fields = msgspec.json.decode(msgspec.json.encode(document), type=dict[str, msgspec.Raw])
    fields.setdefault("profile", msgspec.Raw(b"null"))
    return msgspec.json.encode(fields).decode()


def _op_json(op: OpConfig) -> OpJson:
    attrs = {name: json_number(value) for name, value in op.attrs.items()}
    return OpJson(op.type, op.inputs, op.outputs, attrs, op.signature or msgspec.UNSET)


def _encode(arrays: Arrays) -> dict[str, TensorJson]:
    return {name: encode_tensor(array) for name, array in arrays.items()}


def _decode(tensors: dict[str, TensorJson], field: str) -> dict[str, Array]:
    return {name: decode_tensor(tensor, f"{field}.{name}") for name, tensor in tensors.items()}


def _from_json(document: CaseJson) -> Case:
    profile = document.profile
    return Case(
        ops=[
            OpConfig(op.type, op.inputs, op.outputs, op.attrs, op.signature or None)
            for op in document.ops
        ],
        feeds=[_decode(feed, f"feeds[{index}]") for index, feed in enumerate(document.feeds)],
        weights=_decode(document.weights or {}, "weights"),
        precision=document.precision or "fp32",
        profile=None
        if profile is None
        else {name: ShapeRange(**msgspec.structs.asdict(span)) for name, span in profile.items()},
        device_inputs=tuple(document.device_inputs),
        note=document.note or "",
        **{name: getattr(document, name) for name in _PLAIN_FIELDS},
    )

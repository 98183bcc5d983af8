"""Data that the page carries compressed, and its script unpacks when it is asked for."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

MAX_FILE_BYTES = 256 << 10
_MAX_PACKED_BYTES = 512 << 10


@dataclass(frozen=True)
class PackedFiles:
    """A browser downloads no file by a link from a page on disk, so the page holds copies."""

    text: str
    spans: dict[str, tuple[int, int]]  # path -> start and end in the unpacked bytes


def pack_json(value: object) -> str:
    text = json.dumps(value, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def pack_files(files: Mapping[str, bytes]) -> PackedFiles:
    """Smallest first, while there is room. In one stream, the scripts' common part is free."""
    stream, packed, spans, start = zlib.compressobj(), bytearray(), {}, 0
    for path, data in sorted(files.items(), key=lambda item: len(item[1])):
        if len(data) > MAX_FILE_BYTES or len(packed) > _MAX_PACKED_BYTES:
            break
        packed += stream.compress(data)
        spans[path] = (start, start + len(data))
        start += len(data)
    return PackedFiles(base64.b64encode(packed + stream.flush()).decode(), spans)

"""What the inference.yml beside a PaddleX model says of its inputs."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from .errors import UsageError

NAME = "inference.yml"
_MAX_BYTES = 16 << 20
_Shape = tuple[Annotated[int, Meta(gt=0)], ...]


class Stated(Struct):
    """By input, for min, opt and max: its shapes, and the values of those that need some."""

    shapes: dict[str, tuple[_Shape, _Shape, _Shape]] | None = field(
        default=None, name="trt_dynamic_shapes"
    )
    values: dict[str, tuple[list[float], list[float], list[float]]] | None = field(
        default=None, name="trt_dynamic_shape_input_data"
    )


class _Backends(Struct):
    paddle_infer: Stated | None = None


class _Hpi(Struct):
    backend_configs: _Backends | None = None


class _File(Struct):
    Hpi: _Hpi | None = None


def stated_beside(program: Path) -> Stated:
    """Nothing, where there is no such file."""
    if not (path := program.with_name(NAME)).is_file():
        return Stated()
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{path}: the file is over the limit of 16 MiB")
        file: _File | None = msgspec.yaml.decode(path.read_bytes(), type=_File | None)
    except (OSError, msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None
    backends = file.Hpi.backend_configs if file and file.Hpi else None
    return (backends.paddle_infer if backends else None) or Stated()

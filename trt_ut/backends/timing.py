"""TensorRT's timing cache, kept across workers and runs. It holds no network and no verdict."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ..core.files import write_whole
from ..core.options import Options, cache_folder

_DIGEST_BYTES = 32


class SharedFile:
    """Bytes that several processes add to. A file that is damaged, or out of reach, is empty."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> bytes:
        with contextlib.suppress(OSError):
            stored = self._path.read_bytes()
            if stored[:_DIGEST_BYTES] == hashlib.sha256(stored[_DIGEST_BYTES:]).digest():
                return stored[_DIGEST_BYTES:]
        return b""

    def update(self, merge: Callable[[bytes], bytes]) -> None:
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.with_suffix(".lock").open("w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                data = merge(self.read())
                write_whole(self._path, hashlib.sha256(data).digest() + data)


class TimingCache:
    def __init__(self, file: SharedFile | None) -> None:
        self._file, self._data = file, b""

    @classmethod
    def chosen(cls, options: Options, card: str, tensorrt: str) -> TimingCache:
        folder = Path(options.timing_cache or cache_folder() / "timing")
        name = re.sub(r"\W+", "-", f"{card} {tensorrt}")
        return cls(None if options.no_timing_cache else SharedFile(folder / f"{name}.cache"))

    @contextlib.contextmanager
    def used_by(self, config: Any) -> Iterator[None]:
        """Around a build with this `IBuilderConfig`."""
        if not self._file:
            yield
            return
        self._data = max(self._file.read(), self._data, key=len)  # other workers add to it
        cache = config.create_timing_cache(self._data)
        config.set_timing_cache(cache, True)
        yield

        def merge(stored: bytes) -> bytes:
            cache.combine(config.create_timing_cache(stored), True)
            self._data = bytes(cache.serialize())
            return self._data

        if cache.serialize().nbytes > len(self._data):
            self._file.update(merge)

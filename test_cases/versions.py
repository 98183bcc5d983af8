"""The installed Paddle's version, for the ops that Paddle 3 accepts or computes differently."""

from importlib import metadata


def _paddle_major() -> int:
    """0 for a development build, or if no Paddle is installed."""
    for distribution in ("paddlepaddle", "paddlepaddle-gpu"):
        try:
            return int(metadata.version(distribution).split(".")[0])
        except metadata.PackageNotFoundError:
            continue
    return 0


PADDLE_2 = _paddle_major() < 3

"""What the backends share that judge a case by its network."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.case import Arrays
from ..core.conversion import Conversion
from ..network.data import Network
from ..network.evaluate import Evaluator
from ..network.listing import Listing, traits, without_weights
from .packages import RTX_REMEDY, require

_SENT_BYTES = 1 << 20  # of weights
NO_ENGINE = (
    "No engine ran: {} evaluated the networks that TensorRT-RTX made, on the CPU. "
    "That tests the converters, but not TensorRT's kernels or the limits of its builder."
)


def tensorrt_rtx() -> Any:
    return require("tensorrt_rtx", RTX_REMEDY)


def evaluated(network: Network, conversion: Conversion) -> Callable[[Arrays], Arrays]:
    """Notes the network in `conversion`, and returns what runs it on a feed."""
    settings = (value for layer in network.layers for value in layer.settings.values())
    heavy = sum(getattr(value, "nbytes", 0) for value in settings) > _SENT_BYTES
    conversion.network = without_weights(network) if heavy else network
    conversion.traits, conversion.digest = traits(network), Listing(conversion.network).digest
    return Evaluator(network).run

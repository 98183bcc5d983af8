"""What the activations made of a sigmoid share."""

import trt_ut as t

_REASON = "a sigmoid computed as 1/2 plus an odd function has an absolute error of 2e-7"

SIGMOID_TOLERANCES = {"fp32": t.Tolerance(1e-5, 2e-7, _REASON)}
GATED_TOLERANCES = {"fp32": t.Tolerance(1e-5, 4e-6, f"{_REASON}, times an input of up to 18")}

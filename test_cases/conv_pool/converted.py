"""What the known bugs in several families of ops share."""

import trt_ut as t


def fed(case: t.Case, *slots: str) -> bool:
    """Whether any of these slots holds something other than a stored weight."""
    return any(name not in case.weights for slot in slots for name in case.op.inputs.get(slot, ()))


def is_quantized(case: t.Case) -> bool:
    """Whether quantize ops surround the op, as in int8 that is not calibrated."""
    return case.precision == "int8" and case.usage != "calibrated"

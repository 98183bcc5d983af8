"""Checks that the parts of a case fit each other."""

from .case import QUANTIZERS, USAGES, Case, ShapeRange
from .pir import is_pir
from .program import OpConfig
from .safety import REFUSED, is_unsafe
from .schema import FieldError, check_dtype, check_size


def validate(case: Case) -> None:
    """Raise `FieldError` for the first part that does not fit."""
    _check_program(case)
    _check_feeds(case)
    _check_declared_shapes(case)
    _check_usage(case)
    if case.profile is None:
        _check_static(case)
        return
    for name in sorted(set(case.profile) ^ set(case.feeds[0])):
        problem = "is not an input" if name in case.profile else "is an input, but has no entry"
        raise FieldError(f"profile.{name}", problem)
    for name, span in case.profile.items():
        _check_range(case, name, span)


def _check_program(case: Case) -> None:
    if case.subject >= len(case.ops):
        raise FieldError("subject", f"there is no op at index {case.subject}")
    for name in sorted(set(case.weights) & set(case.feeds[0])):
        raise FieldError(f"weights.{name}", "is also in the feeds")
    defined = {*case.weights, *case.feeds[0]}
    produced: set[str] = set()
    for index, op in enumerate(case.ops):
        if is_unsafe(op):
            raise FieldError(f"ops[{index}].type", f"{op.type!r} {REFUSED}")
        if case.is_pir or op.signature:
            _check_signature(case, op, f"ops[{index}]")
        for name in op.input_names:
            if name not in defined and name not in produced:
                problem = f"{name!r} is not a feed, a weight or an earlier op's output"
                raise FieldError(f"ops[{index}].inputs", problem)
        produced.update(op.output_names)
    for name in sorted({"feed", "fetch", ""} & (defined | produced)):
        raise FieldError("ops", f"{name!r} cannot be the name of a tensor")
    for name in case.outputs:
        if name not in produced:
            raise FieldError("outputs", f"no op produces {name!r}")
    for name, dtype in case.output_dtypes.items():
        check_dtype(dtype, f"output_dtypes.{name}")


def _check_signature(case: Case, op: OpConfig, field: str) -> None:
    if not (case.is_pir and op.signature and is_pir(op.type)):
        raise FieldError(field, "either every op is a pd_op with a signature, or none has one")
    operands = dict(op.signature.operands)
    constants = [slot for slot, kind in operands.items() if kind not in ("tensor", "list")]
    if odd := set(op.attrs) ^ {*op.signature.attributes, *constants}:
        raise FieldError(f"{field}.attrs", f"they and the signature differ in {min(odd)!r}")
    for slot, names in op.inputs.items():
        if operands.get(slot) != "list" and (operands.get(slot) != "tensor" or len(names) > 1):
            raise FieldError(f"{field}.inputs.{slot}", "the signature has no such operand")
    counts = {each.slot: len(each.tensors) for each in op.signature.results if each.tensors}
    if counts != {slot: len(names) for slot, names in op.outputs.items() if names}:
        raise FieldError(f"{field}.outputs", f"the signature needs this many names: {counts}")


def _check_feeds(case: Case) -> None:
    first = case.feeds[0]
    for field, names in (("device_inputs", case.device_inputs), ("lod", case.lod)):
        for name in names:
            if name not in first:
                raise FieldError(field, f"{name!r} is not an input")
    for index, feed in enumerate(case.feeds):
        if set(feed) != set(first):
            raise FieldError(f"feeds[{index}]", f"has inputs {sorted(feed)}, not {sorted(first)}")
        for name, array in feed.items():
            if array.dtype != first[name].dtype:
                problem = f"{array.dtype} differs from the first feed's {first[name].dtype}"
                raise FieldError(f"feeds[{index}].{name}.dtype", problem)


def _check_declared_shapes(case: Case) -> None:
    for name, declared in case.declared_shapes.items():
        if name not in case.feeds[0]:
            raise FieldError("declared_shapes", f"{name!r} is not an input")
        for shape in (feed[name].shape for feed in case.feeds):
            pairs = zip(declared, shape, strict=False)
            if len(declared) != len(shape) or any(a not in (-1, b) for a, b in pairs):
                raise FieldError(f"declared_shapes.{name}", f"does not fit a feed of {list(shape)}")


def _check_usage(case: Case) -> None:
    if (usage := case.usage) in ("plain", "unfolded"):
        return
    if usage not in USAGES:
        raise FieldError("usage", f"{usage!r} is not one of plain, {', '.join(USAGES)}")
    calibrates = case.precision == "int8" and not any(op.type in QUANTIZERS for op in case.ops)
    needs = {
        "a program that is not of PIR ops": not case.is_pir,
        "every input on the host": not case.device_inputs,
        "a profile": case.dynamic or not usage.startswith("split"),
        "the precision int8, and no quantize op": calibrates or usage != "calibrated",
    }
    for need, met in needs.items():
        if not met:
            raise FieldError("usage", f"{usage!r} needs {need}")


def _check_static(case: Case) -> None:
    for index, feed in enumerate(case.feeds):
        for name, array in feed.items():
            field, first = f"feeds[{index}].{name}.shape", case.feeds[0][name]
            if array.ndim != first.ndim or array.shape[1:] != first.shape[1:]:
                raise FieldError(field, "without a profile, only the first dim may change")
            if array.ndim and array.shape[0] > case.batch_limit:
                raise FieldError(field, f"the batch is over max_batch_size {case.batch_limit}")


def _within(low: tuple[int, ...], value: tuple[int, ...], high: tuple[int, ...]) -> bool:
    return len(low) == len(value) == len(high) and all(
        a <= b <= c for a, b, c in zip(low, value, high, strict=True)
    )


def _check_range(case: Case, name: str, span: ShapeRange) -> None:
    field = f"profile.{name}"
    if not _within(span.min, span.opt, span.max):
        raise FieldError(field, "needs min <= opt <= max, all of one rank")
    check_size(span.max, f"{field}.max")
    low, opt, high = span.min_value or (), span.opt_value or (), span.max_value or ()
    if not _within(low, opt, high):
        raise FieldError(field, "needs min_value <= opt_value <= max_value, all of one length")
    for index, feed in enumerate(case.feeds):
        array = feed[name]
        if not _within(span.min, array.shape, span.max):
            problem = (
                f"{list(array.shape)} is outside {field}, {list(span.min)} to {list(span.max)}"
            )
            raise FieldError(f"feeds[{index}].{name}.shape", problem)
        if low and not _within(low, tuple(array.ravel().tolist()), high):
            problem = f"is outside the values of {field}, {list(low)} to {list(high)}"
            raise FieldError(f"feeds[{index}].{name}.data", problem)

"""The lines that matter in a worker's output and in Paddle's long exception messages."""

import re

_GLOG_PREFIX = re.compile(r"^[EF]\d{4} [\d:.]+\s+\d+ \S+\] ")
_HEAP = re.compile(
    r"(free|malloc|realloc|malloc_consolidate|munmap_chunk)\(\): |double free|corrupted "
)
_ERROR = re.compile(r"^[EF]\d{4} |error|\[E\]|\[!\]|fatal|assert|terminate|what\(\)|fail", re.I)
_ESCAPES = re.compile(r"\x1b\[[0-9;]*m")
_HEADLINE = re.compile(r"\((\w+)\) \S|\w+Error: (?!In user code)\S|\[ERROR\]")
_NOISE = re.compile(
    r"^(-+|Error Message Summary:|C\+\+ Traceback.*|[IW]\d{4} .*|  \[(Time|Signal)Info: .*"
    r"|\[Paddle2ONNX\] (Start parsing|Use opset_version).*)$"
)
_STACK = re.compile(r"^C\+\+ Traceback.*\n-+\n((?:\d+ .*\n)+)", re.M)
# A worker that outlived a failed build serves on top of that build's frames.
_OUTLIVED = re.compile(r"::FreezeNetwork\(\)\n(?=.*Predictor)")
MAX_LINES = 60
_PARTICULARS = [
    (re.compile(pattern), stand_in)
    for pattern, stand_in in (
        (r"\S*\w\.(?:h|cc|cpp|cu|py)\b\S*", ""),  # a place in the source
        (r"(?<!\w)'[^']*'|`[^`]*`|\"[^\"]*\"", "_"),
        (r"\w*\([^()]*\)", "_"),
        (r"\w*\([^()]*\)", "_"),  # once more, for nested ones
        (r"[\[{][-\d,x ]*[\]}]", "_"),
        (r"(?<=running )\w+|(?<=op: )\w+|(?<=operator: )\w+", "_"),
        (r"-?[\w.]*\d[\w.]*", "_"),
        (r"_[ _,:]*_", "_"),
    )
]
# Stored entries hold the start of a message, so these two lengths cannot change.
ERROR_LENGTH, _GENERAL_LENGTH = 300, 160
_LINE_LENGTH = 1200


def shortened(line: str, length: int = _LINE_LENGTH) -> str:
    """Cut in the middle: an error starts with its place, and ends with its cause."""
    start = length // 3
    return line if len(line) <= length else f"{line[:start]} … {line[start - length + 3 :]}"


def _lines(text: str) -> list[str]:
    lines = (shortened(line.rstrip()) for line in _ESCAPES.sub("", text).splitlines())
    return [line for line in lines if line.strip() and not _NOISE.match(line)]


def stack_of(log: str) -> list[str]:
    """The functions that Paddle lists as it dies of a signal, from the innermost."""
    frames = _OUTLIVED.split("".join(_STACK.findall(log)[-1:]))[-1]
    while (plainer := re.sub(r"<[^<>\n]*>", "", frames)) != frames:
        frames = plainer
    without_arguments = re.sub(r"(?<!operator)\(.*", "", frames)
    names = (line.split()[-1] for line in reversed(without_arguments.splitlines()))
    return ["::".join(name.split("::")[-2:]) for name in names]


def error_lines(log: str) -> str:
    """The log without repeats and chatter, cut in the middle if it is long."""
    lines = [_GLOG_PREFIX.sub("[error] ", line) for line in _lines(_STACK.sub("", log))]
    lines = list(dict.fromkeys([*lines, *(f"  in {name}" for name in stack_of(log))]))
    if len(lines) > MAX_LINES:
        lines[MAX_LINES // 2 : -MAX_LINES // 2] = ["..."]
    return "\n".join(lines)


def last_line(log: str) -> str:
    return "".join(_lines(log)[-1:])


def heap_complaint(log: str) -> str:
    """The complaint of glibc's allocator about a write out of bounds, if any."""
    return next((line.strip() for line in _lines(log) if _HEAP.match(line)), "")


def first_error(log: str) -> str:
    errors = [line for line in _lines(log) if _ERROR.search(line)]
    if len(errors) > 1 and "what():" in errors[1]:  # the line before names only the exception
        errors.pop(0)
    line = errors[0].replace("what():", "") if errors else ""
    return _GLOG_PREFIX.sub("", line).strip()


def headline(message: str) -> str:
    """The one line of an exception message that states the cause."""
    lines = _lines(message)
    line = next((line for line in lines if _HEADLINE.search(line)), lines[0] if lines else "")
    return line.strip()


def without_particulars(message: str) -> str:
    """What is left of an error without its names, numbers and places, and so alike in each case."""
    for particular, stand_in in _PARTICULARS:
        message = particular.sub(stand_in, message)
    return " ".join(message.split())[:_GENERAL_LENGTH].rstrip()

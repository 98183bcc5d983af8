"""What the source of Paddle's marker pass says of each op. The pass itself is not run."""

from __future__ import annotations

import re
from pathlib import Path

from ....core.conversion import MarkerRule

MARKER = Path("paddle/fluid/pir/transforms/tensorrt/trt_op_marker_pass.cc")
_OP = r"paddle::dialect::(?P<op>\w+)Op\b"
_GENERAL = re.compile(rf"^DEFINE_GENERAL_PATTERN\(\s*\w+,\s*{_OP}", re.MULTILINE)
_OWN = re.compile(rf"^class (?P<pattern>\w+)\s*:[^{{;]*?{_OP}", re.MULTILINE)
_SHARED = re.compile(rf"^using \w+ =\s*(?P<pattern>\w+)<\s*{_OP}", re.MULTILINE)


class Marker:
    def __init__(self, source: Path) -> None:
        file = source / MARKER
        self._text = text = file.read_text(errors="replace") if file.is_file() else ""
        self._rules: dict[str, tuple[int, str]] = {}  # the place in the text, and the pattern
        for found in _GENERAL.finditer(text):
            self._rules[_key(found["op"])] = found.start(), ""
        for found in (*_OWN.finditer(text), *_SHARED.finditer(text)):
            home = re.search(rf"^class {found['pattern']}\b", text, re.MULTILINE) or found
            self._rules[_key(found["op"])] = home.start(), found["pattern"]
        self._named = {_key(name) for name in re.findall(_OP, text)}

    def refuses(self, op: str) -> bool:
        """Whether the source has the pass, and that never names the op."""
        return bool(self._text) and _key(op) not in self._named

    def rule(self, op: str) -> MarkerRule | None:
        if _key(op) not in self._rules:
            return None
        place, pattern = self._rules[_key(op)]
        return MarkerRule(op, str(MARKER), self._text.count("\n", 0, place) + 1, pattern)


def _key(name: str) -> str:
    """The same for pd_op.set_value_ and for its class, SetValue_."""
    return re.sub("_(?!$)", "", name.removeprefix("pd_op.")).lower()

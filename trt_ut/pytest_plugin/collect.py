"""An in-tree module as a pytest collector."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pytest

from ..compat.survey import survey
from ..compat.target import InTreeSubject
from ..core.errors import TrtUtError
from ..plugin import OPTIONS
from .items import make_items


class InTreeModule(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        options = self.config.stash[OPTIONS]
        try:
            parts = survey(self.path, options.seed)
        except TrtUtError as error:
            raise self.CollectError(str(error)) from None
        for part in parts:
            subject = partial(InTreeSubject, self.path, part, options)
            yield from make_items(self, part.name, part.op, subject)

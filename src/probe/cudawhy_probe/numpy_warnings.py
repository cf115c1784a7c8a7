"""Notes the line at which NumPy last warned of making a NaN or an Inf. No tracer sees its ops."""

from __future__ import annotations

import re
import warnings
from typing import Any

from . import places

_WARNING = re.compile("(?:invalid value|divide by zero|overflow) encountered")


class _Last:
    place: places.Place | None = None


def take() -> places.Place | None:
    """The line, if it has warned since the last batch was loaded."""
    place, _Last.place = _Last.place, None
    return place


def start() -> None:
    plain_show = warnings.showwarning

    def show(message: Any, category: Any, *rest: Any, **more: Any) -> None:
        if category is RuntimeWarning and _WARNING.match(str(message)):
            _Last.place = places.users_place()
        plain_show(message, category, *rest, **more)

    warnings.showwarning = show

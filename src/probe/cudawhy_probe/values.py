"""Describes the values that an op is given."""

from __future__ import annotations

import math
from typing import Any, Iterable

from . import ops
from .ops import Launch
from .output import Record


def is_bad(value: Any, launch: Launch) -> bool:
    if launch.rule == ops.IN_RANGE:
        return bool(value != launch.ignored and not launch.floor <= value < launch.bound)
    return not (0 <= value <= 1 if launch.rule == ops.IN_UNIT else 0 <= value < math.inf)


def extremes(prefix: str, values: Iterable[Any]) -> Record:
    finite = [value for value in values if math.isfinite(value)]
    return {
        prefix + "lowest": min(finite, default=None),
        prefix + "highest": max(finite, default=None),
    }


def describe(given: Iterable[Any], launch: Launch, complete: bool) -> Record:
    """`given` holds the extremes, and if `complete` every different value."""
    values = [value for value in set(given) if value != launch.ignored and math.isfinite(value)]
    bad = [value for value in values if is_bad(value, launch)]
    valid = [value for value in values if not is_bad(value, launch)]
    return {
        "value": max(bad, key=abs) if bad else None,
        **extremes("bad_", bad),
        **extremes("valid_", valid),
        "bad_distinct": len(bad) if complete else None,
        "distinct": len(values) if complete else None,
        "whole": all(value == int(value) for value in values) if complete else None,
    }

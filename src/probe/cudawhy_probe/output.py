"""Prints records and notices on stderr. docs/records.md has the format."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from typing import Dict

RECORDING = os.environ.get("CUDAWHY_WATCH") == "record"
NAME = "recorder" if RECORDING else "probe"
UNDER_WRAPPER = "CUDAWHY_BINARY" in os.environ

Record = Dict[str, object]

_PREFIX = "cudawhy-record/2 "
_LONGEST_LINE = 900  # srun --label cuts lines at 1,024 bytes.
_notified: set[str] = set()


def rank() -> int | None:
    text = os.environ.get("RANK", "")
    return int(text) if text.isdecimal() else None


def write(text: str) -> None:
    """One write, clear of any progress bar. A notebook's sys.stderr does not reach the log."""
    with contextlib.suppress(Exception):
        stream = sys.__stderr__ if UNDER_WRAPPER and "ipykernel" in sys.modules else sys.stderr
        assert stream is not None
        stream.write(f"\n{text}\n")
        stream.flush()


def notify(text: str) -> None:
    """Says, once, what will go unseen."""
    if text not in _notified:
        _notified.add(text)
        write(f"cudawhy {NAME}: {' '.join(text.split())}".replace('"', "'"))


class optional:
    """For work that may fail without taking the job, or the rest of a finding, with it."""

    def __init__(self, what: str) -> None:
        self.what = what

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: object, _traceback: object) -> bool:
        if isinstance(error, Exception):
            notify(f"could not {self.what} ({type(error).__name__})")
        return isinstance(error, Exception)


def new_id() -> str:
    """Process ids recur across containers. All digits, so that ranks' errors look alike."""
    return str(10**9 + int.from_bytes(os.urandom(4), "big"))


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _plain(value: object) -> object:
    """Without unknowns, and with no more digits than a float32 has."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    if isinstance(value, float):
        if not abs(value) < float("inf"):
            return str(value)
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(f"{value:.8g}")
    return int(value) if isinstance(value, bool) else value


def lines_of(record_id: str, record: Record) -> str:
    """A record may take several lines, each a JSON object with its id."""
    start = f'{_PREFIX}{{"id":{_json(record_id)}'
    lines = [start]
    for key, value in [("by", NAME), ("rank", rank()), *record.items()]:
        if value is not None:
            member = f",{_json(key)}:{_json(_plain(value))}"
            if len(lines[-1]) + len(member) > _LONGEST_LINE:
                lines.append(start)
            lines[-1] += member
    return "\n".join(line + "}" for line in lines)

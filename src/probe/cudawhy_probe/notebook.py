"""Explains the probe's finding in the cell that failed."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from typing import Any

from . import output, places
from .output import Record

_LONGEST_WAIT = 30  # Seconds. A report takes well under one.


class _Latest:
    message = ""
    record: Record = {}
    lines = ""
    listening = False


def _report() -> str:
    """cudawhy's, if it is on this machine."""
    written_by = getattr(sys.modules[__name__.partition(".")[0]], "_WRITTEN_BY", "")
    for name in (os.environ.get("CUDAWHY_BINARY"), "cudawhy", written_by):
        binary = name and shutil.which(name)
        if binary:
            result = subprocess.run(
                [binary, "--no-project"],
                input=_Latest.lines.encode(),
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                timeout=_LONGEST_WAIT,
            )
            return result.stdout.decode(errors="replace")
    return ""


def _line(place: Any) -> str:
    where = f"cell {place['cell']}" if place.get("cell") else place["file"]
    return f"{where}, line {place['line']}:  {place['code']}"


def _own_words(record: Any) -> str:
    """The facts without a cause, which takes cudawhy's patterns."""
    lines = [_Latest.message.rpartition(" (record")[0]]
    if record.get("lowest") is not None:
        lines.append(f"The values seen there run from {record['lowest']} to {record['highest']}.")
    origin, sample = record.get("origin", {}), record.get("sample")
    for label, place in (
        ("Launched at", record.get("at")),
        ("The values were last changed at", record.get("made")),
        ("A layer of that size was built at", record.get("built")),
        (f"The NaN or Inf began in the {origin.get('phase')} phase, at", origin.get("at")),
    ):
        if place:
            lines.append(f"{label} {_line(place)}")
    if sample:
        lines.append(f"Sample {sample['index']} of the data set  {sample['name'] or ''}".strip())
    return "\n".join([*lines, "With cudawhy installed, the cause and its fix would be shown here."])


def _after_cell(result: Any) -> None:
    if _Latest.message and _Latest.message in str(result.error_in_exec):
        report = ""
        with output.optional("run cudawhy"):
            report = _report()
        print(report or _own_words(_Latest.record))


def offer(message: str, record: Record, lines: str) -> None:
    """The finding is explained only if it ends its cell."""
    shell: Any = places.shell()
    _Latest.message, _Latest.record, _Latest.lines = message, record, lines
    if shell is not None and not _Latest.listening:
        _Latest.listening = True
        shell.events.register("post_run_cell", _after_cell)

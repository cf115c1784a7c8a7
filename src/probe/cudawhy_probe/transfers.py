"""Lets the recorder know a device tensor's values, from the host tensor that it is a copy of."""

from __future__ import annotations

import functools
from typing import Any, Callable

import torch

from . import fields, kernels, loaders, marks, ops, output, places
from .marks import Link, Mark


def _guarded(follow: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(follow)
    def guarded(*args: Any) -> None:
        try:
            follow(*args)
        except Exception as error:
            output.notify(f"lost track of a tensor ({type(error).__name__})")

    return guarded


@_guarded
def _copied(source: Any, copy: Any) -> None:
    if marks.is_plain(source) and marks.is_plain(copy):
        mark = marks.get(source)
        if mark.link:
            marks.put(copy, marks.linked(mark, copy, marks.link_of(source, mark)))


@_guarded
def _moved(source: Any, moved: Any) -> None:
    """After .to(device). A batch's tensors have been read already."""
    if not (fields.is_host_tensor(source) and marks.is_plain(source)) or loaders.is_loading():
        return
    if marks.get(source).batch or torch.jit.is_tracing():
        return
    with ops.Unseen():
        array = fields.of_array(source)
    if array and marks.is_plain(moved):
        mark = Mark(array=array, made=places.users_place())
        marks.put(moved, marks.linked(mark, moved, Link(array.name)))


@_guarded
def _selected(mark: Mark, link: Link, result: Any) -> None:
    if marks.is_plain(result):
        marks.put(result, marks.linked(mark._replace(row=None), result, link._replace(part=True)))


def follow_selection(table: Any) -> Callable[[Any], None] | None:
    """What table[rows] gives are some of the table's values."""
    mark = marks.get(table)
    link = marks.link_of(table, mark)
    return functools.partial(_selected, mark, link) if link else None


def start(library: Any) -> None:
    kernels.watch_host_tensors(library, "_to_copy", _copied)
    kernels.watch_host_tensors(library, "to.dtype_layout", _moved)

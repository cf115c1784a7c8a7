"""Follows every op of the main thread and its backward passes, and marks each result.

A mark says which batch and sample went into the values, which line last changed them, and where
their NaN began. It is a dispatch mode, and reads each floating result once, so it is most of the
probe's cost. CUDAWHY_TRACE=0 turns it off.
"""

from __future__ import annotations

import os
import weakref
from collections import OrderedDict
from typing import Any, Sequence

import torch
from torch.utils import _python_dispatch

from . import marks, modules, ops, origins, output, places
from .marks import Mark
from .origins import Progress

_C: Any = torch._C
_OLDEST_TORCH = (2, 1)  # Before it, a backward op cannot be traced to its forward line.
_MOST_NODES = 100_000  # Ops of one forward pass.
_COPIES = ("_to_copy", "clone", "_pin_memory")  # The same values, in the same places.
_MOVES = (*_COPIES, "cat", "stack", "copy_", "repeat", "index", "index_select", "_unsafe_view")
_UNWRITTEN = ("empty", "new_empty", "resize", "set_", "record_stream")  # Their memory is stale.


class _Op:
    """What the tracer needs of an op's schema."""

    def __init__(self, function: Any) -> None:
        schema = getattr(function, "_schema", None)
        self.name = schema.name.partition("::")[2] if schema else ""
        self.followed = (
            schema is not None
            and schema.name.startswith("aten::")  # A collective's result is not there yet.
            and not self.name.startswith(_UNWRITTEN)
            and (self.name == "lift_fresh" or not function.is_view)
        )
        arguments = schema.arguments if schema else []
        self.written = [
            (at, it.name)
            for at, it in enumerate(arguments)
            if it.alias_info and it.alias_info.is_write
        ]


_ops: dict[Any, _Op] = {}
_forwards: OrderedDict[int, tuple[Any, Any, int]] = OrderedDict()  # By autograd's number.


def _where(batch: int) -> tuple[Any, Any, int]:
    """The op's line, module and batch. For a backward op they are those of its forward op."""
    if not ops.in_backward():
        return places.users_place(), None, batch
    if _C._current_graph_task_id() > Progress.last_pass:
        Progress.last_pass = _C._current_graph_task_id()
        Progress.backward_passes += 1
    node = _C._current_autograd_node()
    return _forwards.get(node._sequence_nr() if node else -1, (None, None, batch))


def _note_forward(place: Any, batch: int) -> None:
    """Autograd has just made this op's node."""
    module = modules.running()
    number = _C._autograd._get_sequence_nr() - 1
    _forwards.setdefault(number, (place, None if module is None else weakref.ref(module), batch))
    if len(_forwards) > _MOST_NODES:
        _forwards.popitem(last=False)


def _derived(op: _Op, inputs: list[Any], given: list[Mark], result: Any, place: Any) -> Mark:
    batch = max((it.batch for it in given), default=0)
    rows = {it.row for it in given if it.batch == batch}
    mark = Mark(batch, rows.pop() if batch and len(rows) == 1 else None, made=place)
    cast = bool(inputs) and inputs[0].is_floating_point() and not result.is_floating_point()
    if op.name in _COPIES and inputs:
        mark = marks.linked(mark, result, marks.link_of(inputs[0], given[0]))
    if op.name in _MOVES and given and not cast:
        return mark._replace(made=given[0].made, source=given[0].source)
    wholes = [it.source for it, tensor in zip(given, inputs) if tensor.dtype is result.dtype]
    if op.name == "lift_fresh" or result.is_floating_point() or not wholes:
        return mark._replace(source="cast" if cast and op.name == "_to_copy" else op.name)
    return mark._replace(source="cast" if "cast" in wholes else wholes[0])


def _follow(op: _Op, args: Sequence[Any], kwargs: dict[str, Any], returned: Any) -> None:
    changed = [args[at] if at < len(args) else kwargs.get(name) for at, name in op.written]
    written = list(ops.tensors_in(changed))
    results = written or list(ops.tensors_in([returned]))
    tensors = list(ops.tensors_in([*args, *kwargs.values()]))
    if not results or not all(map(marks.is_readable, tensors + results)):
        return
    given = [marks.get(it) for it in tensors]
    if op.name == "lift_fresh" and given[0] is not marks.UNMARKED:
        return
    batch = max((it.batch for it in given), default=0)
    if op.name not in _COPIES:  # A loader may copy the next batch ahead of its time.
        Progress.batch = max(Progress.batch, batch)
    place, forward_module, batch = _where(batch)
    if not ops.in_backward() and any(it.requires_grad for it in tensors):
        _note_forward(place, batch)
    shared = None
    for result in results:
        mark = shared = shared or _derived(op, tensors, given, result, place)
        old = marks.get(result) if written else marks.UNMARKED
        if written and result.is_floating_point():
            mark = mark._replace(made=old.made or place)
        if not origins.is_number_tensor(result):
            spoilt = (it.origin for it in given if it.origin and not it.origin.deliberate)
            mark = mark._replace(origin=next(spoilt, None))
        elif origins.is_finite(result):
            if old.origin and not marks.fills_its_memory(result):
                mark = mark._replace(origin=old.origin)
        elif op.name != "lift_fresh":
            inputs = [it for it in tensors if not any(it is one for one in written)]
            module = forward_module() if forward_module else modules.running()
            call = origins.Call(op.name, args, inputs, written, place, module, batch)
            mark = mark._replace(origin=origins.origin_of(call, result))
        marks.put(result, mark)


class _Tracer(_python_dispatch.TorchDispatchMode):  # type: ignore[misc]
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or PyTorch imports its compiler at the first op, which takes seconds.

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with _C.DisableTorchFunction():
            returned = function(*args, **kwargs)
            try:
                op = _ops.get(function) or _ops.setdefault(function, _Op(function))
                if op.followed and not _C._len_torch_dispatch_stack():
                    _follow(op, args, kwargs, returned)
            except Exception as error:
                if ops.is_device_error(error):
                    raise
                output.notify(f"could not follow {function} ({type(error).__name__})")
        return returned


def start() -> None:
    if os.environ.get("CUDAWHY_TRACE") != "0" and ops.VERSION >= _OLDEST_TORCH:
        _python_dispatch._push_mode(_Tracer())

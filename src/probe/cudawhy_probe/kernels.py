"""Puts a watcher into PyTorch's dispatcher, for the ops that can assert.

There it sees every thread and TorchScript, and leaves all other ops and every Python name alone.

    above autograd   has the job's own tensors, before any dispatch mode. The recorder's place,
                     but inference mode skips it
    above a device   has real values, after autograd, vmap and subclasses have unwrapped them
"""

from __future__ import annotations

import sys
import threading
from types import CodeType, FunctionType
from typing import Any, Callable, Iterator, Sequence

import torch

from . import ops
from .ops import VERSION, Reader

_C: Any = torch._C
_KEY = _C.DispatchKey
_AUTOGRAD_KEYS = ("AutogradCPU", "AutogradCUDA")
_GETS_KEYS = VERSION >= (2, 4)
_BELOW = _C._dispatch_keyset_full_after(_KEY.BackendSelect)
if _GETS_KEYS:  # The compiler's shape kernels are reached through this key.
    _BELOW = _BELOW | _C.DispatchKeySet(_KEY.PythonDispatcher)
_ANY_DEVICE = (
    "CompositeExplicitAutogradNonFunctional",
    "CompositeExplicitAutograd",
    "CompositeImplicitAutograd",
)

# It sees an op's arguments, and may return a function that is to see its result.
Watcher = Callable[[str, Reader, Sequence[Any]], Any]


class _Thread(threading.local):
    inside = False  # In a watched op, whose own inner ops need no second look.


_thread = _Thread()


def _has_kernel(op: Any, key: Any) -> bool:
    return bool(_C._dispatch_has_kernel_for_dispatch_key(op.name(), key))


def _on_device(op: Any, keys: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
    """Calls the kernel that would have run without the watcher."""
    if keys is not None:
        return op.redispatch(keys & _BELOW, *args, **kwargs)
    # Before 2.4 a kernel is not told its keys, so work them out again.
    keys = _C._dispatch_tls_local_include_set()
    for tensor in ops.tensors_in([*args, *kwargs.values()]):
        keys = keys | _C._dispatch_keys(tensor)
    key = (keys & _BELOW).highestPriorityTypeId()
    if key in op.py_kernels and "PythonDispatcher" in repr(keys):
        return op.py_kernels[key](*args, **kwargs)
    for candidate in (key, *(getattr(_KEY, name) for name in _ANY_DEVICE)):
        if _has_kernel(op, candidate):
            return op._op_dk(candidate, *args, **kwargs)
    if _C._dispatch_has_backend_fallback(key):
        return op._op_dk(key, *args, **kwargs)
    raise NotImplementedError(f"Could not run '{op}' with arguments from the {key} backend.")


def _kernel(op: Any, key: Any, watch: Callable[[Sequence[Any]], Any]) -> Callable[..., Any]:
    """It goes on to the op's kernel for `key`, or with None to the device's."""

    def kernel(*args: Any, **kwargs: Any) -> Any:
        keys = None
        if _GETS_KEYS and key is None:
            keys, args = args[0], args[1:]
        was_inside, _thread.inside = _thread.inside, True
        try:
            with _C.DisableTorchFunction():
                then = None if was_inside else watch(args)
                if key is None:
                    result = _on_device(op, keys, args, kwargs)
                else:
                    result = op._op_dk(key, *args, **kwargs)
                if then:
                    then(result)
                return result
        finally:
            _thread.inside = was_inside

    return kernel


def _overloads(names: str) -> Iterator[tuple[str, Any]]:
    for name in names.split():
        base, _, only = name.partition(".")
        packet = getattr(torch.ops.aten, base, None)
        for overload in [only] if only else packet.overloads() if packet else []:
            full = base if overload == "default" else f"{base}.{overload}"
            if _C._dispatch_has_kernel(f"aten::{full}"):
                op = getattr(packet, overload)
                named = "name" in overload and _has_kernel(op, _KEY.CompositeImplicitAutograd)
                if not named and not _has_kernel(op, _KEY.BackendSelect):
                    yield full, op


def _autograd_key(op: Any) -> Any:
    keys = (_KEY.Autograd, _KEY.CompositeImplicitAutograd)
    return next((key for key in keys if _has_kernel(op, key)), None)


def install(watcher: Watcher, above_autograd: bool) -> Any:
    """Returns the library that owns the kernels. They go when it does, as after an exception."""
    library: Any = torch.library.Library("aten", "IMPL")
    options = {"with_keyset": True} if _GETS_KEYS else {}
    for name, read, names in ops.OPS:

        def watch(args: Sequence[Any], name: str = name, read: Reader = read) -> Any:
            return watcher(name, read, args)

        for full_name, op in _overloads(names):
            key = _autograd_key(op)
            library.impl(full_name, _kernel(op, None, watch), "BackendSelect", **options)
            # A composite op is split into others at the autograd level.
            if key == _KEY.CompositeImplicitAutograd or (above_autograd and key is not None):
                for autograd in _AUTOGRAD_KEYS:
                    library.impl(full_name, _kernel(op, key, watch), autograd)
    # On a PyTorch whose internals have moved, fail here and not in the middle of the job.
    _thread.inside = True
    try:
        zero = torch.zeros(1, dtype=torch.long, device="cpu")
        torch.nn.functional.one_hot(zero[zero], 1)
    except Exception:
        getattr(library, "_destroy", lambda: None)()
        raise
    finally:
        _thread.inside = False
    return library


def watch_host_tensors(library: Any, name: str, seen: Callable[[Any, Any], None]) -> None:
    """Calls `seen` with the host tensor that the op `name` was given, and with its result."""
    base, _, overload = name.partition(".")
    op = getattr(getattr(torch.ops.aten, base), overload or "default")
    key = _autograd_key(op)

    def kernel(source: Any, **options: Any) -> Any:
        with _C.DisableTorchFunction():
            result = op._op_dk(key, source, **options)
            seen(source, result)
        return result

    library.impl(name, kernel, "AutogradCPU")


def _code_of(item: Any) -> list[CodeType]:
    members = vars(item).values() if isinstance(item, type) else [item]
    functions = [getattr(member, "__wrapped__", member) for member in members]
    return [it.__code__ for it in functions if isinstance(it, FunctionType)]


def hide_from_compiler() -> None:
    """Keeps torch.compile from compiling this package when it runs between two graphs."""
    if VERSION < (2, 0):
        return
    frames = _C._dynamo.eval_frame
    package = __name__.partition(".")[0]
    parts = [it for name, it in list(sys.modules.items()) if name.startswith(package + ".")]
    codes = [code for part in parts for item in vars(part).values() for code in _code_of(item)]
    codes = [code for code in codes if package in code.co_filename]
    for code in codes:
        if hasattr(frames, "set_code_exec_strategy"):
            skip = frames._FrameAction.SKIP
            frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
        else:
            frames.skip_code(code)
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]

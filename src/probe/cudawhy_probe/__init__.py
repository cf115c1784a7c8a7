"""Watches a PyTorch job for cudawhy. Importing it turns it on for the whole process.

As the probe, it stops the job at the first argument that would fail a device assert. With
CUDAWHY_WATCH=record it is the recorder, which stops nothing and speaks when the job dies. Both
print records, which cudawhy turns into a report.

    ops        what each op that can assert is given     kernels    how the ops are reached
    loaders    the last batches, as `fields`             marks      which batch a tensor is from
    sites      earlier calls from the same line          modules    who built a layer, and its name
    recorder   notes launches; `ending` says when        checks     the probe's, with `violation`
    tracer     follows every op, and finds `origins`     samples    which sample is at fault
"""

from __future__ import annotations

import importlib.util
import sys

# `cudawhy probe-module` puts the other files here, so that the package is one file.
_BUNDLED: dict[str, str] = {}
_WRITTEN_BY = ""  # And here its own path, for a notebook to explain with.

_OLDEST_TORCH = (1, 13)


class _BundleImporter:
    def find_spec(self, name: str, *_: object) -> object:
        package, _dot, part = name.partition(".")
        if package != __name__ or part not in _BUNDLED:
            return None
        return importlib.util.spec_from_loader(name, self)  # type: ignore[arg-type]

    def create_module(self, _: object) -> None:
        return None

    def exec_module(self, module: object) -> None:
        part = vars(module)["__name__"].partition(".")[2]
        exec(compile(_BUNDLED[part], f"<{__name__}.{part}>", "exec"), vars(module))


class BadArgumentError(IndexError, RuntimeError):
    """Has both bases because PyTorch raises either on the CPU, and programs may catch them."""

    def __reduce__(self) -> tuple[object, ...]:
        return RuntimeError, self.args  # A worker's parent may not have this module.


BadArgument = BadArgumentError  # Its first name, which programs may catch.


def _start() -> None:
    import torch

    output = importlib.import_module(f"{__name__}.output")
    try:
        if tuple(map(int, torch.__version__.split(".")[:2])) < _OLDEST_TORCH:
            output.notify(f"off, as it needs PyTorch 1.13, not {torch.__version__}")
        else:
            part = "recorder" if output.RECORDING else "checks"
            importlib.import_module(f"{__name__}.{part}").start()
    except Exception as error:  # The job goes on without it.
        output.notify(f"off, as it could not be set up: {error!r}")


if _BUNDLED:
    __path__ = []
    sys.meta_path.insert(0, _BundleImporter())  # type: ignore[arg-type]
_start()

"""Loads cudawhy_probe once torch is imported, and runs the sitecustomize that this one hides.

Every Python process of the job runs this file, so it imports nothing new and keeps to syntax that
any Python 3 accepts.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_FOLDER = os.path.dirname(os.path.abspath(__file__))


def _load_probe() -> None:
    try:  # Tells the wrapper that this process will speak for itself.
        os.close(os.open(os.path.join(_FOLDER, "loaded"), os.O_CREAT, 0o600))
    except OSError:
        pass
    if "cudawhy_probe" in sys.modules:
        return
    try:
        from importlib.machinery import PathFinder
        from importlib.util import module_from_spec

        spec = PathFinder.find_spec("cudawhy_probe", [_FOLDER])
        if spec is None or spec.loader is None:
            raise ImportError(_FOLDER + " is gone")
        sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    except Exception as error:  # The job goes on without the probe.
        name = "recorder" if os.environ.get("CUDAWHY_WATCH") == "record" else "probe"
        print("cudawhy " + name + ": off, as it could not be loaded:", error, file=sys.stderr)


class _TorchLoader:
    """Stands in for torch's loader until the import starts."""

    def __init__(self, loader: "Any") -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> "Any":
        return getattr(object.__getattribute__(self, "_loader"), name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        _load_probe()


class _TorchFinder:
    """Stays in place after a look-up, since libraries look for torch without importing it."""

    _searching = False

    def find_spec(
        self, name: str, path: "Any" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != "torch" or self._searching or name in sys.modules:
            return None
        self._searching = True  # Another finder may ask all the others too.
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (one.find_spec(name, path, target) for one in finders)), None)
        finally:
            self._searching = False
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _TorchLoader(spec.loader)  # type: ignore[assignment]
        return spec


def _run_hidden_sitecustomize() -> None:
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if "torch" in sys.modules:  # A .pth file imported it.
    _load_probe()
else:
    sys.meta_path.insert(0, _TorchFinder())
_run_hidden_sitecustomize()

"""An import hook that answers the old paths in `MOVED`, so that no forwarding file is needed."""

import sys
from collections.abc import Mapping, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from graphs.compat.moved import MOVED


class MovedFinder:
    """Gives a module that has lost a name a `__getattr__`, and stands in for one that is gone."""

    def __init__(self, moved: Mapping[str, str]) -> None:
        self._moved = moved
        self._modules = {old.partition(":")[0] for old in moved}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._modules:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:  # without an origin, it is a leftover folder
            is_package = any(other.startswith(f"{name}.") for other in self._modules)
            return ModuleSpec(name, _Loader(name, "", self), is_package=is_package)
        spec.loader = _Loader(name, spec.origin, self)
        return spec

    def look_up(self, module: str, name: str) -> Any:
        if new := self._moved.get(f"{module}:{name}"):
            return resolve_name(new)
        if (new := self._moved.get(module)) and not name.startswith("__"):
            return getattr(import_module(new), name)
        raise AttributeError(f"module {module!r} has no attribute {name!r}")


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, finder: MovedFinder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        if self.path:
            super().exec_module(module)
        vars(module)["__getattr__"] = partial(self._finder.look_up, self.name)


def install() -> None:
    if not any(isinstance(finder, MovedFinder) for finder in sys.meta_path):
        sys.meta_path.insert(0, MovedFinder(MOVED))

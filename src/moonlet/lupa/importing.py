"""Standing in for lupa in code that cannot be edited."""

from __future__ import annotations

import sys
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING

from moonlet.dialects import VERSIONS

if TYPE_CHECKING:
    from types import ModuleType

_SUBMODULES = [f"lupa.lua{version.replace('.', '')}" for version in VERSIONS]


class _Importer(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name == "lupa" or name in _SUBMODULES:
            return ModuleSpec(name, self, origin="moonlet.lupa", is_package=name == "lupa")
        if name.startswith("lupa.lua"):
            # `from lupa import lua52` would replace the message of a ModuleNotFoundError with its own.
            raise ImportError(
                f"{name} is not available: Moonlet stands in for lupa, and has only {', '.join(_SUBMODULES)}", name=name
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        layer = import_module(f"moonlet.{module.__name__}")
        names = [name for name in layer.__all__ if name != "install"]
        vars(module).update({name: getattr(layer, name) for name in names}, __all__=names)
        vars(module)["__version__"] = sys.modules["moonlet.lupa"].__version__
        if module.__name__ == "lupa":
            vars(module)["__getattr__"] = partial(import_on_use, "lupa")


def import_on_use(package: str, name: str) -> ModuleType:
    """A package's `__getattr__`. As in lupa, `lupa.lua51` needs no import of its own."""
    if f"lupa.{name}" not in _SUBMODULES:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    return import_module(f"{package}.{name}")


_IMPORTER = _Importer()


def install() -> None:
    """Make `import lupa`, `import lupa.lua51` and so on give this layer. Call it before anything imports lupa."""
    if _IMPORTER in sys.meta_path:
        return
    if sys.modules.get("lupa") is not None:
        raise RuntimeError("lupa is already imported; call moonlet.lupa.install() before anything imports it")
    sys.meta_path.insert(0, _IMPORTER)


def allow_lua_module_loading() -> AbstractContextManager[None]:
    """Libraries import lupa inside this. It has no effect, since Moonlet loads no binary modules."""
    return nullcontext()

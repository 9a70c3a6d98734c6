"""Where the native tier may run. Importing this costs next to nothing."""

from __future__ import annotations

import os
import sys

TESTED_VERSIONS = ((3, 11), (3, 12), (3, 13), (3, 14))
_OLDEST_LLVMLITE = 0, 50
_ADVICE = 'run pip install ".[native]" in a checkout of Moonlet'


def _is_tested_platform() -> bool:
    return sys.platform == "linux" and os.uname().machine == "x86_64" and sys.maxsize == 2**63 - 1


def require_support() -> None:
    """Raises `RuntimeError` on a Python or a platform that is not on the list, or `ImportError` without llvmlite."""
    version, is_free_threaded = sys.version_info[:2], "t" in getattr(sys, "abiflags", "")
    if sys.implementation.name != "cpython" or version not in TESTED_VERSIONS or is_free_threaded:
        oldest, newest = (".".join(map(str, TESTED_VERSIONS[end])) for end in (0, -1))
        this = f"{sys.implementation.name} {version[0]}.{version[1]}{'t' * is_free_threaded}"
        raise RuntimeError(f"the native tier needs CPython {oldest} to {newest} with the GIL, and this is {this}")
    if not _is_tested_platform():
        raise RuntimeError("the native tier needs Linux on x86-64")
    if not has_llvmlite():
        raise ImportError(f"the native tier needs llvmlite: {_ADVICE}", name="llvmlite")


def has_llvmlite() -> bool:
    """This asks the finders itself, because `importlib.util` would add a tenth to the command's start-up."""
    if "llvmlite" in sys.modules:
        return sys.modules["llvmlite"] is not None
    return any(finder.find_spec("llvmlite", None) for finder in sys.meta_path)


def import_llvmlite() -> None:
    """Raises `ImportError` if it is too old. Another package may have installed it."""
    import llvmlite

    if tuple(map(int, llvmlite.__version__.split(".")[:2])) < _OLDEST_LLVMLITE:
        raise ImportError(f"llvmlite {llvmlite.__version__} is too old: {_ADVICE}", name="llvmlite")


def require_layouts() -> None:
    """Raises `RuntimeError` unless this process lays out its objects as native code expects."""
    from moonlet.jit.native.layouts import first_mismatch

    if (part := first_mismatch()) is not None:
        raise RuntimeError(
            f"the native tier cannot run on this build of CPython, whose {part} are laid out differently"
        )

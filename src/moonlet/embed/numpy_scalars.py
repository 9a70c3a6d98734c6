"""NumPy's scalars as Python's. NumPy is never imported: there are none unless the host has done that."""

import sys
from typing import Any

# By the `kind` of the dtype.
_TYPES = {"b": bool, "i": int, "u": int, "f": float}


def from_numpy(value: Any) -> Any:
    """Any other value is given back."""
    is_numpy = issubclass(type(value), getattr(sys.modules.get("numpy"), "generic", ()))
    return _TYPES[value.dtype.kind](value) if is_numpy and value.dtype.kind in _TYPES else value

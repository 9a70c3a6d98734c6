"""The API of `lupa.lua53`, which is also that of the package."""

from moonlet.lupa import *  # noqa: F403
from moonlet.lupa import __all__ as __all__

"""Lua 5.4's `string` library. Its patterns are 5.3's."""

from __future__ import annotations

from moonlet.runtime.calls.arguments import wrong_type
from moonlet.runtime.values import Realm, Value
from moonlet.stdlib import string as common
from moonlet.stdlib.lua54.string.arithmetic import METAMETHODS
from moonlet.stdlib.string.cache import Cache
from moonlet.stdlib.string.formatting import make_format
from moonlet.stdlib.string.iteration import matches_from
from moonlet.stdlib.string.packing import make_pack, make_packsize, make_unpack
from moonlet.stdlib.string.searching import PATTERNS
from moonlet.stdlib.string.substitution import TEMPLATES, make_gsub

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.tables.table import Table
    from moonlet.stdlib.string.cache import Parser


def _format_class() -> Parser:
    from moonlet.stdlib.lua54.string.directives import Format54

    return Format54


def _layout_class() -> Parser:
    from moonlet.stdlib.lua54.string.layouts import Layout54

    return Layout54


FORMATS = Cache(_format_class)
_LAYOUTS = Cache(_layout_class)

library = common.library.variant()
library.function(make_format(FORMATS))
library.function(make_gsub(PATTERNS, TEMPLATES, wrong_type))
library.function(make_pack(_LAYOUTS))
library.function(make_packsize(_LAYOUTS))
library.function(make_unpack(_LAYOUTS, clamps_start=True))


def open_library(state: State, realm: Realm) -> Table:
    return common.install(state, realm, library, METAMETHODS)


@library.function
def gmatch(state: State, s: str, text: str, init: int = 1) -> Value:
    start = init - 1 if init > 0 else init and max(len(s) + init, 0)
    return matches_from(state, PATTERNS, s, text, start) if start else common.gmatch(state, s, text)

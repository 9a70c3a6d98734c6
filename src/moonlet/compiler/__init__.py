"""Lua source to bytecode, in one pass. For Lua 5.3 the result is what luac emits, byte for byte.

lexer -> tokens -> expressions, statements    read the source
         literals                             a short cut through constructors of saved data
         operators, operands, scopes          choose instructions and registers
         assembler                            holds one function's code, constants and jumps
         places                               after an error: its column, and the tokens round it
         lua51/, lua54/                       subclasses of these, for what the other dialects do otherwise
"""

from __future__ import annotations

from functools import cache
from importlib import import_module

from moonlet.compiler.descent import without_breaks
from moonlet.compiler.statements import StatementParser
from moonlet.dialects import LUA_53, Dialect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.metering import Charge
    from moonlet.bytecode.prototype import Prototype
    from moonlet.compiler.descent import Stages


def compile_source(source: str, chunk_name: str, charge: Charge | None = None, dialect: Dialect = LUA_53) -> Prototype:
    """The main function of `source`, which is a Lua string. Raises ChunkError with Lua's own message.

    `charge(steps, size_in_bytes)` is called as the work proceeds, and may raise to stop it.
    """
    return without_breaks(compile_in_stages(source, chunk_name, charge, dialect))


def compile_in_stages(source: str, chunk_name: str, charge: Charge | None, dialect: Dialect) -> Stages[Prototype]:
    return _grammar_of(dialect)(source, chunk_name.partition("\0")[0], charge, dialect).parse_chunk()


@cache
def _grammar_of(dialect: Dialect) -> type[StatementParser]:
    if dialect is LUA_53:
        return StatementParser
    grammar: type[StatementParser] = import_module(f"{__name__}.{dialect.folder}.grammar").Grammar
    return grammar

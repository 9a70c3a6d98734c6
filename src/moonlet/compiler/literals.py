"""The fields of a constructor that hold nothing but literals, which is most of what saved data consists of.

They are recognised by looking ahead, and get the code that the general rules would give them. Looking ahead stops at a
line break, so all of a field's instructions are on the current line.
"""

from __future__ import annotations

from moonlet.bytecode.opcodes import SETTABLE
from moonlet.compiler.descent import MAX_NESTING
from moonlet.compiler.lexer import NAME, NUMERAL, STRING
from moonlet.compiler.operands import CONSTANT, LITERAL, Operand, constant_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.compiler.descent import Parser

LITERALS = frozenset((NUMERAL, STRING, "nil", "true", "false"))
_FIELD_ENDS = frozenset((",", ";", "}"))
# Nearer to a limit than this, the general rules are left to report it. A negative number nests two levels.
_DEEPEST = MAX_NESTING - 2
_MOST_REGISTERS = 240


def literal_item(parser: Parser) -> Operand | None:
    """Read a list item, if it is a literal."""
    kind, value, ahead = parser.kind, parser.value, parser.ahead
    if parser.level > _DEEPEST:
        return None
    if kind in LITERALS and ahead[-1][0] in _FIELD_ENDS:
        item = Operand(CONSTANT, parser.function.constant(value)) if kind is STRING else Operand(LITERAL, 0, value)
    elif kind == "-" and ahead[-1][0] is NUMERAL and ahead[-1][2] > 0 and ahead[-2][0] in _FIELD_ENDS:
        item = Operand(LITERAL, 0, -ahead.pop()[2])
    else:
        return None
    parser.advance()
    return item


def store_literal_field(parser: Parser, table: int) -> bool:
    """Read and store `name = literal` or `[literal] = literal`. False if the field is anything else."""
    ahead, function = parser.ahead, parser.function
    if parser.kind is NAME:
        key, at = parser.text, -1
    elif ahead[-1][0] in LITERALS and ahead[-2][0] == "]":
        key, at = ahead[-1][2], -3
    else:
        return False
    if ahead[at][0] != "=":
        return False
    at -= 1
    kind, _, value = ahead[at]
    if kind not in LITERALS:
        if kind != "-" or ahead[at - 1][0] is not NUMERAL or ahead[at - 1][2] <= 0:
            return False
        at -= 1
        value = -ahead[at][2]
    free_register = function.free_register
    if ahead[at - 1][0] not in _FIELD_ENDS or parser.level > _DEEPEST or free_register > _MOST_REGISTERS:
        return False
    del ahead[at:]
    parser.advance()
    function.emit(SETTABLE, table, constant_argument(function, key), constant_argument(function, value))
    function.free_register = free_register
    return True

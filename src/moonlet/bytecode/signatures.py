"""What each instruction's arguments mean. The verifier and the listing both read this table."""

from __future__ import annotations

from enum import Enum, auto

from moonlet.bytecode import opcodes


class Role(Enum):
    UNUSED = auto()
    REGISTER = auto()
    VALUE = auto()  # A register or a constant.
    UPVALUE = auto()
    FLAG = auto()  # Zero or one.
    NUMBER = auto()
    # These take the place of both B and C.
    CONSTANT = auto()
    CHILD = auto()
    OFFSET = auto()


UNUSED, REGISTER, VALUE, UPVALUE, FLAG, NUMBER, CONSTANT, CHILD, OFFSET = Role


class Signature:
    __slots__ = ("name", "roles")

    def __init__(self, name: str, roles: tuple[Role, ...]) -> None:
        self.name = name
        self.roles = roles

    def arguments(self, instruction: int) -> list[tuple[Role, int]]:
        """The arguments that the instruction uses, in the order A, B, C."""
        _, a, b, c = opcodes.decode(instruction)
        if self.roles[1] is OFFSET:
            b = opcodes.sbx(instruction)
        elif self.roles[1] is CONSTANT or self.roles[1] is CHILD:
            b = opcodes.bx(instruction)
        return [(role, value) for role, value in zip(self.roles, (a, b, c), strict=True) if role is not UNUSED]


_ROLES = {
    "MOVE UNM BNOT NOT LEN TBC": (REGISTER, REGISTER, UNUSED),
    "LOADK": (REGISTER, CONSTANT, UNUSED),
    "LOADKX PACKARGS": (REGISTER, UNUSED, UNUSED),
    "LOADBOOL": (REGISTER, FLAG, FLAG),
    "LOADNIL RETURN VARARG": (REGISTER, NUMBER, UNUSED),
    "GETUPVAL SETUPVAL": (REGISTER, UPVALUE, UNUSED),
    "GETTABUP": (REGISTER, UPVALUE, VALUE),
    "GETTABLE SELF": (REGISTER, REGISTER, VALUE),
    "SETTABUP": (UPVALUE, VALUE, VALUE),
    "SETTABLE ADD SUB MUL MOD POW DIV IDIV BAND BOR BXOR SHL SHR": (REGISTER, VALUE, VALUE),
    "NEWTABLE CALL TAILCALL SETLIST": (REGISTER, NUMBER, NUMBER),
    "CONCAT": (REGISTER, REGISTER, REGISTER),
    "JMP": (NUMBER, OFFSET, UNUSED),
    "EQ LT LE": (FLAG, VALUE, VALUE),
    "TEST": (REGISTER, UNUSED, FLAG),
    "TESTSET CLOSE": (REGISTER, REGISTER, FLAG),
    "FORLOOP FORPREP TFORLOOP": (REGISTER, OFFSET, UNUSED),
    "TFORCALL": (REGISTER, UNUSED, NUMBER),
    "CLOSURE": (REGISTER, CHILD, UNUSED),
    "EXTRAARG": (UNUSED, UNUSED, UNUSED),  # Its Ax belongs to the instruction before it.
}

SIGNATURES: dict[int, Signature] = {
    getattr(opcodes, name): Signature(name, roles) for names, roles in _ROLES.items() for name in names.split()
}

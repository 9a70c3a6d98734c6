"""Names for error messages, recovered from bytecode: what was in this register, and what called it what?"""

from __future__ import annotations

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.bytecode.opcodes import EVENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.prototype import Prototype

    # A kind such as "global" or "method", and the name.
    Name = tuple[str, str]


def callee_name(prototype: Prototype, pc: int) -> Name | None:
    """How the instruction at `pc` refers to the function that it called."""
    opcode, a, _, _ = op.decode(prototype.code[pc])
    if opcode in (op.CALL, op.TAILCALL):
        return register_name(prototype, pc, a)
    if opcode == op.TFORCALL:
        return prototype.dialect.iterator_name
    part = prototype.dialect.metamethod_name
    return ("metamethod", EVENTS[opcode][part]) if opcode in EVENTS and part else None


def operand_name(prototype: Prototype, pc: int, operand: int) -> Name | None:
    opcode, a, b, c = op.decode(prototype.code[pc])
    match opcode:
        case op.GETTABUP | op.SETTABUP:
            return "upvalue", _upvalue_name(prototype, b if opcode == op.GETTABUP else a)
        case op.SETTABLE | op.CALL | op.TAILCALL:
            register = a
        case op.TFORCALL:
            register = a + 3
        case op.CONCAT:
            register = b + operand
        case _:
            register = c if operand else b
    if not register & op.CONSTANT_BIT:
        return register_name(prototype, pc, register)
    constant = prototype.constants[register - op.CONSTANT_BIT]
    return ("constant", constant) if type(constant) is str and prototype.dialect.named_constants == "all" else None


def assigned_name(prototype: Prototype, pc: int) -> str | None:
    """The variable or field, such as "Account.deposit", that gets the closure which is made at `pc`."""
    register = op.decode(prototype.code[pc])[1]
    if (local := _local_name(prototype, pc + 1, register)) is not None:
        return local
    opcode, a, b, c = op.decode(prototype.code[pc + 1])
    if opcode in (op.SETTABUP, op.SETTABLE) and c == register:
        key, owner = _key_name(prototype, pc + 1, b), operand_name(prototype, pc + 1, 0)
        prefix = "" if owner is None or owner[1] in ("?", prototype.dialect.environment_name) else owner[1] + "."
        return None if key == "?" else prefix + key
    if opcode == op.MOVE and b == register:
        return _local_name(prototype, pc + 1, a)
    return prototype.upvalues[b].name if opcode == op.SETUPVAL and a == register else None


def _upvalue_name(prototype: Prototype, index: int) -> str:
    return prototype.upvalues[index].name or "?"


def _local_name(prototype: Prototype, pc: int, register: int) -> str | None:
    names = prototype.locals_at(pc)
    return names[register] if register < len(names) else None


def _sets(instruction: int, register: int) -> bool:
    opcode, a, _, _ = op.decode(instruction)
    if opcode in (op.CALL, op.TAILCALL, op.TFORCALL):
        # A call destroys every register above its own.
        return register >= (a + 2 if opcode == op.TFORCALL else a)
    return bool(effects.written(instruction) >> register & 1)


def _last_writer_along_jumps(code: list[int], pc: int, register: int) -> int | None:
    """Takes every jump towards `pc`, whether or not the program did. A test of the register counts as setting it."""
    writer, at = None, 0
    while at < pc:
        opcode, a, _, _ = op.decode(code[at])
        if _sets(code[at], register) or (opcode == op.TEST and a == register):
            writer = at
        at = target if opcode == op.JMP and at < (target := effects.jump_target(code, at)) <= pc else at + 1
    return writer


def _last_writer(code: list[int], pc: int, register: int) -> int | None:
    """The instruction before `pc` that set `register`, unless a jump may have passed over it."""
    writer = next((at for at in range(pc - 1, -1, -1) if _sets(code[at], register)), None)
    if writer is None:
        return None
    for earlier in range(writer):
        if code[earlier] & 63 == op.JMP and writer < effects.jump_target(code, earlier) <= pc:
            return None
    return writer


def register_name(prototype: Prototype, pc: int, register: int, is_key: bool = False) -> Name | None:
    code = prototype.code
    last_writer = _last_writer_along_jumps if prototype.dialect.names_follow_jumps else _last_writer
    while (local := _local_name(prototype, pc, register)) is None:
        writer = last_writer(code, pc, register)
        if writer is None:
            return None
        opcode, a, b, c = op.decode(code[writer])
        if opcode == op.MOVE and b < a:
            pc, register = writer, b
        elif opcode in (op.LOADK, op.LOADKX):
            constant = prototype.constants[op.bx(code[writer]) if opcode == op.LOADK else op.ax(code[writer + 1])]
            is_named = is_key or prototype.dialect.named_constants != "none"
            return ("constant", constant) if type(constant) is str and is_named else None
        elif is_key:
            return None
        elif opcode in (op.GETTABUP, op.GETTABLE):
            kind = "global" if _reads_global(prototype, writer) else "field"
            return kind, _key_name(prototype, writer, c, is_global=kind == "global")
        elif opcode == op.SELF:
            return "method", _key_name(prototype, writer, c)
        else:
            return ("upvalue", _upvalue_name(prototype, b)) if opcode == op.GETUPVAL else None
    return "local", local


def _reads_global(prototype: Prototype, pc: int) -> bool:
    opcode, _, table, _ = op.decode(prototype.code[pc])
    dialect = prototype.dialect
    if opcode == op.GETTABUP:
        return _upvalue_name(prototype, table) == dialect.environment_name
    name = _local_name(prototype, pc, table)
    if name is None and dialect.names_copied_environment:
        writer = _last_writer(prototype.code, pc, table)
        if writer is not None and prototype.code[writer] & 63 == op.GETUPVAL:
            name = _upvalue_name(prototype, prototype.code[writer] >> 23)
    return name == dialect.environment_name


def _key_name(prototype: Prototype, pc: int, operand: int, is_global: bool = False) -> str:
    if operand & op.CONSTANT_BIT:
        constant = prototype.constants[operand - op.CONSTANT_BIT]
        if type(constant) is int and constant in prototype.dialect.named_integer_keys:
            return "integer index"
        return constant if type(constant) is str else "?"
    if prototype.dialect.named_constants == "none" and not is_global:
        return "?"
    name = register_name(prototype, pc, operand, is_key=True)
    return name[1] if name is not None and name[0] == "constant" else "?"

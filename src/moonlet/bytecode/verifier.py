"""Checks on loaded bytecode, so that the interpreter and the JIT need none of their own.

A prototype that passes has the shape of the compiler's output: every index is in range, control stays inside the
code, and instructions that work as a pair come as a pair. What a register holds is left to run time.
docs/chunks.md lists the promises.
"""

from __future__ import annotations

from itertools import accumulate

from moonlet.bytecode import opcodes as op
from moonlet.bytecode.effects import leaves_open_results, takes_open_results, variables_to_close, written
from moonlet.bytecode.errors import Inconsistency
from moonlet.bytecode.metering import metered
from moonlet.bytecode.opcodes import CONSTANT_BIT, decode
from moonlet.bytecode.prototype import MAX_UPVALUES, Prototype
from moonlet.bytecode.signatures import CHILD, CONSTANT, FLAG, OFFSET, REGISTER, SIGNATURES, UPVALUE, VALUE, Role

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

_STEPS_PER_INSTRUCTION = 8
_INTEGER_OPERATORS = frozenset((op.IDIV, op.BAND, op.BOR, op.BXOR, op.SHL, op.SHR, op.BNOT))


def verify(main: Prototype, charge: Charge | None = None) -> None:
    """Raise Inconsistency for the first fault in `main` or any function inside it."""
    known_opcodes = _opcodes_of(main.dialect)
    waiting = [main]
    while waiting:
        function = waiting.pop()
        _check_function(function)
        if function.dialect.has_function_environments:
            _check_environment(function)
        for pc in metered(range(len(function.code)), charge, _STEPS_PER_INSTRUCTION):
            try:
                _require(function.code[pc] & 63 in known_opcodes, "unknown opcode")
                _check_instruction(function, pc)
            except Inconsistency as fault:
                signature = SIGNATURES.get(function.code[pc] & 63)
                name = signature.name if signature else "instruction"
                where = f"function at line {function.first_line}" if function.first_line else "main function"
                raise Inconsistency(f"{fault}: {name} at {pc + 1} in {where}") from None
        if function.dialect.has_closable_variables:
            _check_closables(function, charge)
        waiting += function.children


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise Inconsistency(fault)


def _opcodes_of(dialect: Dialect) -> set[int]:
    known = set(SIGNATURES)
    if not dialect.has_integers:
        known -= _INTEGER_OPERATORS
    if not dialect.has_arg_table:
        known -= {op.PACKARGS}
    if not dialect.has_closable_variables:
        known -= {op.TBC, op.CLOSE}
    return known


def _check_environment(function: Prototype) -> None:
    """The first upvalue is the environment. Each closure has its own, which starts as that of its maker."""
    _require(function.upvalues, "a function has no environment")
    for child in function.children:
        for index, upvalue in enumerate(child.upvalues):
            is_environment = not upvalue.in_register and upvalue.index == 0
            _require(is_environment == (index == 0), "the environment is not the first upvalue alone")


def _check_closables(function: Prototype, charge: Charge | None) -> None:
    """An error closes what such a register holds, which must not be the engine's own, as an open list is."""
    code = function.code
    if charge:  # The code may be followed once for each register.
        charge(len(code) * len({written(instruction) for instruction in code if instruction & 63 == op.TBC}), 0)
    for pc, registers in variables_to_close(function).items():
        _require(not written(code[pc]) & registers, "a variable is assigned before it is closed")


def _check_function(function: Prototype) -> None:
    code = function.code
    _require(code and code[-1] & 63 == op.RETURN, "a function does not end with RETURN")
    _require(function.parameter_count <= function.register_count, "more parameters than registers")
    _require(len(function.upvalues) <= MAX_UPVALUES, "too many upvalues")
    _require(len(function.lines) in (0, len(code)), "line numbers do not match the code")
    _require(all(constant == constant for constant in function.constants), "a constant is NaN")
    fit = function.dialect.numbers.fit
    integers = (constant for constant in function.constants if type(constant) is int)
    _require(all(type(fit(integer)) is int for integer in integers), "an integer constant is out of range")
    for child in function.children:
        for upvalue in child.upvalues:
            available = function.register_count if upvalue.in_register else len(function.upvalues)
            _require(upvalue.index < available, "an upvalue's origin is out of range")
    scope_changes = [0] * (len(code) + 1)
    for local in function.locals:
        _require(0 <= local.start_pc <= local.end_pc <= len(code), "a local's scope is outside the code")
        scope_changes[local.start_pc] += 1
        scope_changes[local.end_pc] -= 1
    _require(max(accumulate(scope_changes)) <= function.register_count, "more locals in scope than registers")


def _check_instruction(function: Prototype, pc: int) -> None:
    instruction = function.code[pc]
    opcode, a, b, c = decode(instruction)
    for role, value in SIGNATURES[opcode].arguments(instruction):
        _check_argument(function, pc, role, value)
    _require(_last_implied_register(opcode, a, b, c) < function.register_count, "register out of range")
    _check_special_cases(function, pc)
    _check_open_results(function.code, pc)


def _check_argument(function: Prototype, pc: int, role: Role, value: int) -> None:
    if role is REGISTER or (role is VALUE and value < CONSTANT_BIT):
        _require(value < function.register_count, "register out of range")
    elif role is VALUE:
        _require(value - CONSTANT_BIT < len(function.constants), "constant out of range")
    elif role is CONSTANT:
        _require(value < len(function.constants), "constant out of range")
    elif role is UPVALUE:
        _require(value < len(function.upvalues), "upvalue out of range")
    elif role is CHILD:
        _require(value < len(function.children), "function out of range")
    elif role is FLAG:
        _require(value <= 1, "flag out of range")
    elif role is OFFSET:
        _check_target(function.code, pc + 1 + value)


def _check_target(code: list[int], target: int) -> None:
    _require(0 <= target < len(code), "jump out of the code")
    _require(code[target] & 63 != op.PACKARGS, "jump to the making of 'arg'")
    is_second_half = code[target] & 63 in (op.EXTRAARG, op.TFORLOOP) or takes_open_results(code[target])
    _require(not is_second_half, "jump into a pair")


def _last_implied_register(opcode: int, a: int, b: int, c: int) -> int:
    """The end of the run of registers that an instruction uses from A on."""
    match opcode:
        case op.LOADNIL | op.SETLIST:
            return a + b
        case op.SELF | op.TFORLOOP:
            return a + 1
        case op.CALL:
            return a + max(b - 1, c - 2)
        case op.TAILCALL:
            return a + b - 1
        case op.RETURN | op.VARARG:
            return a + b - 2
        case op.FORPREP | op.FORLOOP:
            return a + 3
        case op.TFORCALL:
            return a + 2 + max(c, 3)  # The call is made on a copy of the loop's three values.
        case op.JMP:
            return a - 1  # The first whose upvalue it closes.
    return 0


def _check_special_cases(function: Prototype, pc: int) -> None:
    """Only RETURN can be last, so every other instruction has one after it."""
    code = function.code
    opcode, a, b, c = decode(code[pc])
    if opcode in op.TESTS:
        _require(code[pc + 1] & 63 == op.JMP, "no JMP follows")
    elif _has_extra_argument(code[pc]):
        _require(code[pc + 1] & 63 == op.EXTRAARG, "no EXTRAARG follows")
    match opcode:
        case op.EXTRAARG:
            _require(pc and _has_extra_argument(code[pc - 1]), "stray argument")
        case op.LOADKX:
            _check_argument(function, pc, CONSTANT, op.ax(code[pc + 1]))
        case op.LOADBOOL if c:
            _check_target(code, pc + 2)
        case op.CONCAT:
            _require(b < c, "fewer than two operands")
        case op.VARARG:
            _require(function.is_vararg, "the function has no varargs")
        case op.PACKARGS:
            _require(function.is_vararg and not pc, "not the start of a function with varargs")
        case op.CLOSE if c:
            _require(b < a and decode(code[pc - 1])[1] == a, "open results do not pass through")
            _require(code[pc + 1] & 63 in (op.CLOSE, op.RETURN), "open results are not returned")
        case op.SETUPVAL:
            _require(b or not function.dialect.has_function_environments, "the environment is assigned")
        case op.TAILCALL:
            _require(decode(code[pc + 1])[:3] == (op.RETURN, a, 0), "no matching RETURN follows")
        # These two take no step, so they must not be able to make a loop by themselves.
        case op.TFORLOOP:
            _require(pc and code[pc - 1] & 63 == op.TFORCALL, "no TFORCALL comes before")
        case op.FORPREP:
            _require(op.sbx(code[pc]) >= 0, "jump backwards")
            _require(decode(code[pc + 1 + op.sbx(code[pc])])[:2] == (op.FORLOOP, a), "no matching FORLOOP")
        case op.TFORCALL:
            _require(c, "no loop variable")
            _require(decode(code[pc + 1])[:2] == (op.TFORLOOP, a + 2), "no matching TFORLOOP follows")
        # A constructor cannot have more items than its function has code to store.
        case op.NEWTABLE:
            _require(op.decode_size(max(b, c)) <= len(code) * op.FIELDS_PER_FLUSH, "size out of range")
        case op.SETLIST:
            _require(1 <= (c or op.ax(code[pc + 1])) <= len(code), "batch out of range")


def _check_open_results(code: list[int], pc: int) -> None:
    """A list of unknown length passes directly from the instruction that leaves it to the one that takes it."""
    if leaves_open_results(code[pc]):
        _require(takes_open_results(code[pc + 1]), "open results are not taken")
    if takes_open_results(code[pc]):
        _require(pc and leaves_open_results(code[pc - 1]), "no open results to take")
        opcode, a, _, _ = decode(code[pc])
        first_taken = a if opcode in (op.RETURN, op.CLOSE) else a + 1
        _require(first_taken <= decode(code[pc - 1])[1], "open results start too low")


def _has_extra_argument(instruction: int) -> bool:
    opcode, _, _, c = decode(instruction)
    return opcode == op.LOADKX or (opcode == op.SETLIST and c == 0)

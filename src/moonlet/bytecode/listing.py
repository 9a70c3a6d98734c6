"""Bytecode as text, in the format of `luac -l`."""

from __future__ import annotations

from collections.abc import Iterator

from moonlet.bytecode import opcodes
from moonlet.bytecode.opcodes import CONSTANT_BIT
from moonlet.bytecode.prototype import Prototype
from moonlet.bytecode.signatures import CHILD, CONSTANT, OFFSET, SIGNATURES, UPVALUE, VALUE, Role

_ESCAPES = {code: f"\\{code:03}" for code in range(256) if not 32 <= code < 127} | {
    ord(character): "\\" + letter for character, letter in zip('\a\b\f\n\r\t\v\\"', 'abfnrtv\\"', strict=True)
}


def list_chunk(main: Prototype, full: bool = False) -> Iterator[str]:
    """The lines for `main` and all functions inside it. `full` adds their constants, locals and upvalues."""
    waiting = [main]
    while waiting:
        function = waiting.pop()
        yield from _heading(function)
        for pc in range(len(function.code)):
            # The argument of a SETLIST is shown on that instruction's own line.
            if function.code[pc] & 63 != opcodes.EXTRAARG or function.code[pc - 1] & 63 != opcodes.SETLIST:
                yield format_instruction(function, pc)
        if full:
            yield from _tables(function)
        waiting += reversed(function.children)


def format_instruction(function: Prototype, pc: int) -> str:
    instruction = function.code[pc]
    opcode, _, _, c = opcodes.decode(instruction)
    signature = SIGNATURES[opcode]
    arguments = signature.arguments(instruction)
    if opcode == opcodes.EXTRAARG:
        arguments = [(CONSTANT, opcodes.ax(instruction))]
    if opcode == opcodes.SETLIST:
        notes = [str(c or function.code[pc + 1])]
    else:
        notes = [note for role, value in arguments if (note := _note(function, pc, role, value))]
        if signature.roles[1:] == (VALUE, VALUE) and notes and opcode != opcodes.SETTABUP:
            notes = [_note(function, pc, role, value) or "-" for role, value in arguments[1:]]
    line = function.line_at(pc)
    numbers = " ".join(str(_number(role, value)) for role, value in arguments)
    comment = "\t; " + " ".join(notes) if notes else ""
    return f"\t{pc + 1}\t[{line if line > 0 else '-'}]\t{signature.name:9}\t{numbers}{comment}"


def _number(role: Role, value: int) -> int:
    """Constants count down from -1. luac shows any B or C that has the constant bit in that way."""
    if role is CONSTANT:
        return -1 - value
    if role is OFFSET or role is CHILD or value < CONSTANT_BIT:
        return value
    return -1 - (value - CONSTANT_BIT)


def _note(function: Prototype, pc: int, role: Role, value: int) -> str | None:
    if role is CONSTANT:
        return _constant(function, value)
    if role is VALUE and value >= CONSTANT_BIT:
        return _constant(function, value - CONSTANT_BIT)
    if role is UPVALUE:
        return function.upvalues[value].name or "-"
    if role is CHILD:
        return _address(function.children[value])
    if role is OFFSET:
        return f"to {pc + value + 2}"
    return None


def _source_name(source: str | None) -> str:
    if source is None:
        return "?"
    if source.startswith(("@", "=")):
        return source[1:]
    return "(bstring)" if source.startswith("\x1b") else "(string)"


def _heading(function: Prototype) -> Iterator[str]:
    name = _source_name(function.source)
    yield ""
    yield (
        f"{'function' if function.first_line else 'main'} <{name}:{function.first_line},{function.last_line}> "
        f"({_count(len(function.code), 'instruction')} at {_address(function)})"
    )
    yield ", ".join(
        (
            _count(function.parameter_count, "param", "+" if function.is_vararg else ""),
            _count(function.register_count, "slot"),
            _count(len(function.upvalues), "upvalue"),
            _count(len(function.locals), "local"),
            _count(len(function.constants), "constant"),
            _count(len(function.children), "function"),
        )
    )


def _tables(function: Prototype) -> Iterator[str]:
    yield f"constants ({len(function.constants)}) for {_address(function)}:"
    for index in range(len(function.constants)):
        yield f"\t{index + 1}\t{_constant(function, index)}"
    yield f"locals ({len(function.locals)}) for {_address(function)}:"
    for index, local in enumerate(function.locals):
        yield f"\t{index}\t{local.name}\t{local.start_pc + 1}\t{local.end_pc + 1}"
    yield f"upvalues ({len(function.upvalues)}) for {_address(function)}:"
    for index, upvalue in enumerate(function.upvalues):
        yield f"\t{index}\t{upvalue.name or '-'}\t{upvalue.in_register:d}\t{upvalue.index}"


def _constant(function: Prototype, index: int) -> str:
    value = function.constants[index]
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, bool):
        return "true" if value else "false"
    return "nil" if value is None else function.dialect.numbers.format(value)


def _count(number: int, noun: str, mark: str = "") -> str:
    return f"{number}{mark} {noun}{'' if number == 1 else 's'}"


def _address(function: Prototype) -> str:
    return hex(id(function))

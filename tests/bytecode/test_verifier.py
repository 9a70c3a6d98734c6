import math

import pytest

from moonlet.bytecode import opcodes
from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.prototype import LocalVariable, UpvalueOrigin
from moonlet.bytecode.undump import undump
from moonlet.compiler import compile_source
from moonlet.dialects import VERSIONS, dialect_of

JUMPS = ("JMP", "FORPREP", "FORLOOP", "TFORLOOP")


def encode(text):
    name, *numbers = text.split()
    a, b, c = [*map(int, numbers), 0, 0, 0][:3]
    if name in JUMPS:
        b, c = 0, b + opcodes.SBX_BIAS
    elif name in ("LOADK", "CLOSURE"):
        b, c = 0, b
    return getattr(opcodes, name) | a << 6 | c << 14 | b << 23


def function_with(code="", version="5.3"):
    """It has 8 registers, and one constant, upvalue and child. A RETURN ends its code."""
    function = compile_source("return 'constant', function() end", "=test", dialect=dialect_of(version))
    function.code = [encode(text) for text in f"{code}; RETURN 0 1".split(";") if text.strip()]
    function.register_count = 8
    function.lines = []
    return function


def refusal(function):
    with pytest.raises(ChunkError) as error:
        undump(dump(function), "=test", dialect=function.dialect)
    return str(error.value)


@pytest.mark.parametrize(
    ("sound", "unsound", "cause"),
    [
        ("MOVE 7 7", "MOVE 8 0", "register out of range"),
        ("ADD 0 7 256", "ADD 0 8 256", "register out of range"),
        ("LOADNIL 1 6", "LOADNIL 1 7", "register out of range"),
        ("SELF 6 0 256", "SELF 7 0 256", "register out of range"),
        ("CALL 1 7 1", "CALL 1 8 1", "register out of range"),
        ("CALL 1 1 8", "CALL 1 1 9", "register out of range"),
        ("TAILCALL 1 7; RETURN 1 0", "TAILCALL 1 8; RETURN 1 0", "register out of range"),
        ("RETURN 1 8", "RETURN 1 9", "register out of range"),
        ("VARARG 1 8", "VARARG 1 9", "register out of range"),
        ("SETLIST 1 6 1", "SETLIST 1 7 1", "register out of range"),
        ("JMP 8 0", "JMP 9 0", "register out of range"),
        ("FORLOOP 4 -1", "FORLOOP 5 -1", "register out of range"),
        ("TFORCALL 2 0 1; TFORLOOP 4 0", "TFORCALL 3 0 1; TFORLOOP 5 0", "register out of range"),
        ("TFORCALL 0 0 5; TFORLOOP 2 0", "TFORCALL 0 0 6; TFORLOOP 2 0", "register out of range"),
        ("LOADK 0 0", "LOADK 0 1", "constant out of range"),
        ("SETTABLE 0 256 256", "SETTABLE 0 256 257", "constant out of range"),
        ("LOADKX 0; EXTRAARG 0", "LOADKX 0; EXTRAARG 1", "constant out of range"),
        ("GETUPVAL 0 0", "GETUPVAL 0 1", "upvalue out of range"),
        ("SETTABUP 0 0 0", "SETTABUP 1 0 0", "upvalue out of range"),
        ("CLOSURE 0 0", "CLOSURE 0 1", "function out of range"),
        ("EQ 1 0 0; JMP 0 0", "EQ 2 0 0; JMP 0 0", "flag out of range"),
        ("JMP 0 0", "JMP 0 1", "jump out of the code"),
        ("JMP 0 -1", "JMP 0 -2", "jump out of the code"),
        ("LOADBOOL 0 0 1; MOVE", "LOADBOOL 0 0 1", "jump out of the code"),
        ("JMP 0 0; LOADKX; EXTRAARG", "JMP 0 1; LOADKX; EXTRAARG", "jump into a pair"),
        ("JMP 0 0; VARARG 0 0; RETURN 0 0", "JMP 0 1; VARARG 0 0; RETURN 0 0", "jump into a pair"),
        ("LOADBOOL; VARARG 0 0; RETURN 0 0", "LOADBOOL 0 0 1; VARARG 0 0; RETURN 0 0", "jump into a pair"),
        ("TEST; JMP", "TEST; MOVE", "no JMP follows"),
        ("LOADKX; EXTRAARG", "LOADKX", "no EXTRAARG follows"),
        ("SETLIST 0 1 0; EXTRAARG 1", "SETLIST 0 1 0", "no EXTRAARG follows"),
        ("SETLIST 0 1 1", "SETLIST 0 1 1; EXTRAARG 1", "stray argument"),
        ("SETLIST 0 1 0; EXTRAARG 1", "SETLIST 0 1 0; EXTRAARG 0", "batch out of range"),
        ("SETLIST 0 1 2", "SETLIST 0 1 3", "batch out of range"),
        ("NEWTABLE 0 20 20", "NEWTABLE 0 200 0", "size out of range"),
        ("CONCAT 0 1 2", "CONCAT 0 1 1", "fewer than two operands"),
        ("TAILCALL 1 1; RETURN 1 0", "TAILCALL 1 1; RETURN 0 0", "no matching RETURN"),
        ("FORPREP 1 0; FORLOOP 1 -1", "FORPREP 1 0; FORLOOP 0 -1", "no matching FORLOOP"),
        ("TFORCALL 0 0 1; TFORLOOP 2 0", "TFORCALL 0 0 1; TFORLOOP 1 0", "no matching TFORLOOP"),
        ("FORPREP 1 0; FORLOOP 1 -1", "FORLOOP 1 0; FORPREP 1 -2", "jump backwards"),
        ("TFORCALL 0 0 1; TFORLOOP 2 -2", "TFORCALL 0 0 1; TFORLOOP 2 -1", "jump into a pair"),
        ("TFORCALL 0 0 1; TFORLOOP 2 -2", "MOVE; TFORLOOP 2 -2", "no TFORCALL comes before"),
        ("TFORCALL 0 0 1; TFORLOOP 2 0", "TFORCALL 0 0 0; TFORLOOP 2 0", "no loop variable"),
        ("CALL 1 1 0; CALL 0 0 1", "CALL 1 1 0; CALL 0 1 1", "open results are not taken"),
        ("VARARG 1 0; SETLIST 0 0 1", "VARARG 1 2; SETLIST 0 0 1", "no open results to take"),
        ("VARARG 1 0; CALL 0 0 1", "VARARG 1 0; CALL 1 0 1", "open results start too low"),
        ("VARARG 1 0; RETURN 1 0", "VARARG 1 0; RETURN 2 0", "open results start too low"),
    ],
)
def test_instructions(sound, unsound, cause):
    function = function_with(sound)
    assert undump(dump(function), "=test").code == function.code
    assert cause in refusal(function_with(unsound))


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("code", [], "does not end with RETURN"),
        ("code", [encode("MOVE")], "does not end with RETURN"),
        ("code", [63, encode("RETURN 0 1")], "unknown opcode"),
        ("parameter_count", 9, "more parameters than registers"),
        ("is_vararg", False, "the function has no varargs"),
        ("constants", [math.nan], "a constant is NaN"),
        ("lines", [1], "line numbers do not match"),
        ("locals", [LocalVariable("a", 0, 3)], "scope is outside the code"),
        ("locals", [LocalVariable("a", 1, 2)] * 9, "more locals in scope than registers"),
    ],
)
def test_functions(field, value, cause):
    function = function_with("VARARG 0 2")
    setattr(function, field, value)
    assert cause in refusal(function)


@pytest.mark.parametrize(
    ("upvalues", "cause"),
    [
        ([UpvalueOrigin("a", True, 8)], "origin is out of range"),
        ([UpvalueOrigin("a", False, 1)], "origin is out of range"),
        ([UpvalueOrigin("a", True, 0)] * 256, "too many upvalues"),
    ],
)
def test_upvalues_of_children(upvalues, cause):
    function = function_with()
    function.children[0].upvalues = upvalues
    assert cause in refusal(function)


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("code", "versions"),
    [
        ("PACKARGS 0", "5.1"),
        ("TBC 0 0", "5.4"),
        ("CLOSE 0 0", "5.4"),
        *((name, "5.3 5.4") for name in ("IDIV", "BAND", "BOR", "BXOR", "SHL", "SHR", "BNOT")),
    ],
)
def test_each_dialect_has_its_own_instructions(code, versions, version):
    function = function_with(code, version)
    if version in versions:
        assert undump(dump(function), "=test", dialect=function.dialect).code == function.code
    else:
        assert "unknown opcode" in refusal(function)


@pytest.mark.parametrize(
    ("version", "sound", "unsound", "cause"),
    [
        ("5.1", "PACKARGS 7", "PACKARGS 8", "register out of range"),
        ("5.1", "PACKARGS; MOVE", "MOVE; PACKARGS", "not the start of a function"),
        ("5.1", "PACKARGS; JMP 0 -1", "PACKARGS; JMP 0 -2", "jump to the making of 'arg'"),
        ("5.1", "GETUPVAL 0 0", "SETUPVAL 0 0", "the environment is assigned"),
        ("5.4", "TBC 1 0; CLOSE 0 1; MOVE 1 0", "TBC 1 0; MOVE 1 0; CLOSE 0 1", "assigned before it is closed"),
        ("5.4", "TBC 1 0; VARARG 2 0; CALL 0 0 1", "TBC 2 0; VARARG 2 0; CALL 0 0 1", "assigned before it is closed"),
        ("5.4", "TBC 7 7", "TBC 7 8", "register out of range"),
        ("5.4", "VARARG 1 0; CLOSE 1 0 1; RETURN 1 0", "VARARG 1 0; CLOSE 1 1 1; RETURN 1 0", "do not pass through"),
        ("5.4", "VARARG 2 0; CLOSE 2 0 1; RETURN 1 0", "VARARG 2 0; CLOSE 1 0 1; RETURN 1 0", "do not pass through"),
        ("5.4", "VARARG 1 0; CLOSE 1 0 1; RETURN 1 0", "VARARG 1 2; CLOSE 1 0 1; RETURN 1 0", "no open results"),
        ("5.4", "VARARG 1 0; CLOSE 1 0 1; RETURN 1 0", "VARARG 1 0; CLOSE 1 0 1; CALL 0 0 1", "are not returned"),
    ],
)
def test_instructions_of_other_dialects(version, sound, unsound, cause):
    function = function_with(sound, version)
    assert undump(dump(function), "=test", dialect=function.dialect).code == function.code
    assert cause in refusal(function_with(unsound, version))


@pytest.mark.parametrize(
    ("origins", "cause"),
    [([], "has no environment"), ([(True, 0)], "not the first upvalue"), ([(False, 0)] * 2, "not the first upvalue")],
)
def test_environment_is_the_first_upvalue_in_51(origins, cause):
    function = function_with(version="5.1")
    function.children[0].upvalues = [UpvalueOrigin("a", *origin) for origin in origins]
    assert cause in refusal(function)


@pytest.mark.parametrize("sign", [1, -1])
def test_integer_constants_of_51_are_those_that_pass_for_doubles(sign):
    function = function_with(version="5.1")
    function.constants = [sign * (10**14 - 1), sign * 1e14]
    assert undump(dump(function), "=test", dialect=function.dialect).constants == function.constants
    function.constants = [sign * 10**14]
    assert "an integer constant is out of range" in refusal(function)


def test_message_locates_the_fault():
    function = function_with()
    function.children[0].code[0] = encode("RETURN 0 9")
    assert refusal(function) == (
        "test: inconsistent precompiled chunk (register out of range: RETURN at 1 in function at line 1)"
    )

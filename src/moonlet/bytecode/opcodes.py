"""The instruction set of Lua 5.3, with three more for the other dialects.

An instruction is a 32-bit word: opcode (6 bits), A (8), C (9), B (9), from the low end. Bx joins C and B,
sBx is Bx with a bias, and Ax joins all three. Opcodes are plain integers because the dispatch loop, the
code generator and the JIT all compare them in their innermost loops.
"""

from __future__ import annotations

from functools import lru_cache

(
    MOVE, LOADK, LOADKX, LOADBOOL, LOADNIL, GETUPVAL, GETTABUP, GETTABLE, SETTABUP, SETUPVAL, SETTABLE,
    NEWTABLE, SELF, ADD, SUB, MUL, MOD, POW, DIV, IDIV, BAND, BOR, BXOR, SHL, SHR, UNM, BNOT, NOT, LEN,
    CONCAT, JMP, EQ, LT, LE, TEST, TESTSET, CALL, TAILCALL, RETURN, FORLOOP, FORPREP, TFORCALL, TFORLOOP,
    SETLIST, CLOSURE, VARARG, EXTRAARG,
) = range(47)  # fmt: skip
# 5.1, as a function's first instruction: R[A] = a table of the values of `...`, with their number as `n`.
PACKARGS = 47
# 5.4: R[A] = R[B], which must be closable. From here on it is closed if an error ends its scope.
TBC = 48
# 5.4: call the `__close` of R[B], unless that is nil or false. If C, the open results in R[A] pass through.
CLOSE = 49

CONSTANT_BIT = 256  # In B or C: the low bits name a constant, not a register.
SBX_BIAS = 131071
FIELDS_PER_FLUSH = 50  # The items that one SETLIST stores.
MAX_C = 2**9 - 1
MAX_BX = 2**18 - 1
MAX_AX = 2**26 - 1

# Each of these either skips the JMP that follows it, or takes it.
TESTS = frozenset((EQ, LT, LE, TEST, TESTSET))

# By opcode, the metamethod that an instruction may call.
EVENTS = {
    ADD: "__add",
    SUB: "__sub",
    MUL: "__mul",
    MOD: "__mod",
    POW: "__pow",
    DIV: "__div",
    IDIV: "__idiv",
    UNM: "__unm",
    BAND: "__band",
    BOR: "__bor",
    BXOR: "__bxor",
    SHL: "__shl",
    SHR: "__shr",
    BNOT: "__bnot",
    LEN: "__len",
    CONCAT: "__concat",
    EQ: "__eq",
    LT: "__lt",
    LE: "__le",
    CLOSE: "__close",
    **dict.fromkeys((SELF, GETTABUP, GETTABLE), "__index"),
    **dict.fromkeys((SETTABUP, SETTABLE), "__newindex"),
}


@lru_cache(maxsize=4096)
def decode(instruction: int) -> tuple[int, int, int, int]:
    """Opcode, A, B and C. Programs use the same few instructions over and over."""
    return instruction & 63, instruction >> 6 & 255, instruction >> 23, instruction >> 14 & 511


def bx(instruction: int) -> int:
    return instruction >> 14


def sbx(instruction: int) -> int:
    return (instruction >> 14) - SBX_BIAS


def ax(instruction: int) -> int:
    return instruction >> 6


def decode_size(encoded: int) -> int:
    """A NEWTABLE size hint, which is a one-byte float: five bits of exponent and three of mantissa."""
    return encoded if encoded < 8 else (encoded & 7 | 8) << (encoded >> 3) - 1


def encode_size(size: int) -> int:
    """The smallest hint that `decode_size` turns into at least `size`."""
    if size < 16:
        return size
    exponent = (size - 1).bit_length() - 4
    mantissa = -(-size >> exponent)
    return (exponent << 3) + mantissa

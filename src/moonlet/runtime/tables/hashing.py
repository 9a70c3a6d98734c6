"""Lua 5.3's hash functions, of which 5.1 shares that for strings. Each gives an unsigned 32-bit number."""

from __future__ import annotations

from math import frexp, isfinite

WORD_MASK = 0xFFFFFFFF

_SIGN_BIT = 1 << 31
_GOLDEN_RATIO = 0x9E3779B1


def hash_string(text: str, seed: int) -> int:
    """Of 32 bytes or more, only a sample is read, so this takes constant time."""
    stride = len(text) // 32 + 1
    result = (seed ^ len(text)) & WORD_MASK
    for byte in text[::-stride][: len(text) // stride].encode("latin-1"):
        result ^= (result * 32 + result // 4 + byte) & WORD_MASK
    return result


def hash_float(number: float) -> int:
    if not isfinite(number):
        return 0
    mantissa, exponent = frexp(number)
    result = (exponent + int(mantissa * _SIGN_BIT)) & WORD_MASK
    return result ^ WORD_MASK if result & _SIGN_BIT else result


def hash_serial_number(number: int, seed: int) -> int:
    """Stands in for an address: it looks arbitrary and differs between seeds, but is the same in every run."""
    result = (number + seed) * _GOLDEN_RATIO & WORD_MASK
    return (result ^ result >> 15) * _GOLDEN_RATIO & WORD_MASK

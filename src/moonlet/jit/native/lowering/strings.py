"""Strings."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.details import Pieces
from moonlet.jit.ir import Node
from moonlet.jit.native import layouts
from moonlet.jit.native.layouts import BYTE, SIZE
from moonlet.jit.native.low import Value
from moonlet.jit.native.lowering.function import Function, lowers
from moonlet.jit.native.subroutines import calls, strings
from moonlet.runtime.limits.memory import LARGE_ALLOCATION
from moonlet.runtime.limits.sizes import STRING_SIZE


@lowers(ops.STRING_LENGTH)
def _length(f: Function, node: Node, string: Node) -> Value:
    return f.as_instance(string, str)[SIZE]


@lowers(ops.BYTE_AT)
def _byte_at(f: Function, node: Node, a: Node, position: Node) -> Value:
    string, index = f.as_instance(a, str), f.as_integer(position) - 1
    f.guard(index.is_below(string[SIZE]) & layouts.is_compact(string))
    return (layouts.text_of(string) + index)[BYTE]


@lowers(ops.SUBSTRING, ops.SLICE)
def _slice(f: Function, node: Node, string: Node, first: Node, last: Node) -> Value | None:
    piece = strings.slice_of(f.segment, f.as_instance(string, str), f.as_integer(first), f.as_integer(last))
    piece.may_be_box = False
    if first is last:
        return f.made(piece)
    return f.either(piece.differs(0), lambda: piece, f.by_stub)


@lowers(ops.JOIN)
def _join(f: Function, node: Node, *pieces: Node) -> Value:
    for piece, kind in zip(pieces, node.detail_as(Pieces).types, strict=True):
        if kind == types.INTEGER:
            f.as_integer(piece)
        else:
            f.as_instance(piece, str)
    return f.by_stub(strings.join)


@lowers(ops.ALLOCATE_TEXT)
def _allocate_text(f: Function, node: Node, *pieces: Node) -> None:
    size = f.constant(STRING_SIZE)
    for piece in pieces:
        size += f.as_instance(piece, str)[SIZE]
    is_paid = calls.pay(f.segment, (size > LARGE_ALLOCATION).choose(2**62, size))
    f.either(is_paid, lambda: None, f.by_stub)

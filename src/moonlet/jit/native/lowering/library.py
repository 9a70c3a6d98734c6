"""Calls of library functions' bodies, and which of them have a shortcut."""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.details import BodyCall
from moonlet.jit.ir import Node
from moonlet.jit.native import structures as s
from moonlet.jit.native.low import OBJECT, Value
from moonlet.jit.native.lowering.function import Function, lowers
from moonlet.jit.native.subroutines import library
from moonlet.jit.native.subroutines.references import is_nil
from moonlet.runtime.values import Intrinsic, Native

_GENERATORS = {"5.1": library.random_51, "5.3": library.random_53, "5.4": library.random_54}
_MOST_MOVED = 64  # Python's lists move more elements than this faster, even with the call.


def _shortcut(f: Function, call: BodyCall, operands: list[Value]) -> Value | None:
    """The operands start with those that the runtime supplies, such as the state."""
    nil, pays = f.refer_to(None), int(f.state.memory.is_counting)
    most_moved = library.MOST_FREE_SLOTS if f.graph.counts_steps else _MOST_MOVED
    match call.shortcut, operands:
        case Intrinsic.BYTE, [_, string, first, *last]:
            return library.byte(f.segment, string, first, *(last or [first]))
        case Intrinsic.CHARACTER, [_, code]:
            return library.char(f.segment, code)
        case Intrinsic.CHARACTER, [_, *codes] if 1 < len(codes) <= 4:
            return library.chars(f.segment, len(codes), pays, *(codes * 2)[:4])
        case Intrinsic.SUBSTRING, [_, string, first, *last]:
            return library.sub(f.segment, string, first, *(last or [f.refer_to(-1)]), pays)
        case Intrinsic.INSERT, [_, table, position, value]:
            return library.insert(f.segment, table, position, value, most_moved, pays)
        case Intrinsic.REMOVE, [_, table, *position]:
            return library.remove(f.segment, table, *(position or [nil]), most_moved)
        case Intrinsic.UNPACK, [_, table, *bounds] if len(bounds) <= 2:
            return library.unpack(f.segment, table, *bounds, *[f.refer_to(1), nil][len(bounds) :])
        case Intrinsic.NEXT, [table, *key]:
            return library.next_entry(f.segment, table, *(key or [nil]))
        case Intrinsic.REMAINDER, [_, x, y]:
            return library.fmod(f.segment, x, y)
        case Intrinsic.POWER, [_, x, y]:
            return library.power(f.segment, x, y)
        case Intrinsic.RANDOM, [_, realm, *bounds] if len(bounds) <= 2:
            low, high = [f.refer_to(1), *bounds][-2:] if bounds else [f.constant(0, OBJECT)] * 2
            return _GENERATORS[f.state.dialect.version](f.segment, realm, low, high)
    return None


@lowers(ops.CALL_BODY, ops.CALL_RESUMABLE)
def _call_body(f: Function, node: Node, *operands: Node) -> Value | None:
    results = _shortcut(f, node.detail_as(BodyCall), [f.as_object(each) for each in operands])
    return f.by_stub() if results is None else f.either(results.differs(0), lambda: results, f.by_stub)


@lowers(ops.REALM)
def _realm(f: Function, node: Node, native: Node) -> Value:
    payload = f.as_instance(native, Native)[s.NATIVE_PAYLOAD]
    return is_nil(payload).choose(f.refer_to(f.state.realm), payload)

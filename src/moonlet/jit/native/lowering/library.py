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


def _shortcut(f: Function, call: BodyCall, operands: list[Value]) -> Value | None:
    """The operands start with those that the runtime supplies, such as the state."""
    match call.shortcut, operands:
        case Intrinsic.CHARACTER, [_, code]:
            return library.char(f.segment, code)
        case Intrinsic.SUBSTRING, [_, string, first, *last]:
            return library.sub(f.segment, string, first, *(last or [f.refer_to(-1)]), int(f.state.memory.is_counting))
        case Intrinsic.REMOVE, [_, table]:
            return library.remove(f.segment, table)
        case Intrinsic.UNPACK, [_, table]:
            return library.unpack(f.segment, table)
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

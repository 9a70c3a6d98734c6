"""CALL_HOST, which converts the simplest values itself. Real Lua has no host, so the interpreter is the reference."""

import pytest
from jit.observing import observing
from jit.test_operation_effects import covers

from moonlet import Cancelled, Lua
from moonlet.jit import operations as ops

VALUES = [None, True, 0, 7, 2**63 - 1, -(2**63), 2.5, "text", "é"]


def compiled(body, *warm, **options):
    lua = Lua(cache=False, **options)
    function = lua.eval(f"function(host, a, b) {body} end")
    for _ in range(400):
        function(*warm)
    return lua, function


def call(function, *arguments):
    with observing() as seen:
        results = function(*arguments)
    assert ops.CALL_HOST in seen.executed
    assert not seen.failures
    return results, seen


@covers(ops.CALL_HOST)
def test_arguments_are_converted_whatever_was_likely():
    for likely in (7, 2.5, "text", True):
        _, function = compiled("host(a, b, 5)", lambda *_: None, likely, likely)
        for value in VALUES:
            given = []
            _, seen = call(function, lambda *arguments, to=given: to.extend(arguments), value, likely)
            assert repr(given) == repr([value, likely, 5])
            is_plain = type(value) is type(likely) is not bool and value != "é"
            assert ("to_python" not in seen.callees) == is_plain


@covers(ops.CALL_HOST)
def test_strings_are_bytes_without_an_encoding():
    _, function = compiled("return (host(a))", lambda _: None, "text", encoding=None)
    assert call(function, repr, "text")[0] == b"b'text'"


@covers(ops.CALL_HOST)
def test_results_are_converted_unless_they_are_lua_values_already():
    _, one = compiled("return (host()), 0", lambda: 1)
    _, two = compiled("local x, y = host() return x, y", lambda: 1)
    for value in VALUES:
        results, seen = call(one, lambda value=value: value)
        assert repr(results) == repr((value, 0))
        assert ("finish" not in seen.callees) == (type(value) in (type(None), int, float) and value != -(2**63))
    assert call(one, lambda: (1, 2))[0] == (1, 0)
    assert call(two, lambda: (1, 2))[0] == (1, 2)
    with pytest.raises(OverflowError):
        one(lambda: 2**63)


@covers(ops.CALL_HOST)
def test_in_51_whole_numbers_go_out_as_integers_and_large_ones_come_in_as_floats():
    _, function = compiled("return host(a, b + 0.5) .. ''", lambda *_: 1e14, 0.5, 1.0, version="5.1")
    given = []
    assert call(function, lambda *arguments: given.extend(arguments) or 10**14, 2.0, 2.5)[0] == "1e+14"
    assert repr(given) == "[2, 3]"


@covers(ops.CALL_HOST)
def test_an_exception_becomes_a_lua_error():
    lua, function = compiled("host()", lambda: None)
    assert call(lua.eval("function(...) return (pcall(...)) end"), function, lambda: 1 / 0)[0] is False


@covers(ops.CALL_HOST)
def test_a_cancellation_is_noticed_at_once():
    lua, function = compiled("host() host()", lambda: None)
    calls = []
    with pytest.raises(Cancelled):
        function(lambda: calls.append(lua.cancel()))
    assert len(calls) == 1


@covers(ops.CALL_HOST)
def test_the_host_is_given_room_on_the_stack_only_for_the_call():
    lua, function = compiled("host() return a.x", lambda: None, {"x": 1})
    stack, rooms = lua._host.state.stack, []
    with observing() as seen:
        seen.on_return = lambda frame: rooms.append((stack.entry.room, frame.f_locals["depth"].inner.room))
        function(lambda: rooms.append(stack.entry.room), {"x": 1})
    during, (after, inner) = rooms
    assert (during, after) == (inner, 0)

"""Each intrinsic is declared by a library function, and the translator makes a call of that into operations."""

import pytest
from jit.cases.case import Case
from jit.observing import observing
from jit.subjects import FUNCTION, GENERATOR

from moonlet.jit import operations as ops
from moonlet.runtime.values import Intrinsic
from moonlet.runtime.values.natives import SHORTCUTS

# The function that declares it, a body that calls that as `g`, and an operation that only the intrinsic gives.
USES = {
    Intrinsic.ABSOLUTE: ("math.abs", "return g(a)", ops.ABSOLUTE),
    Intrinsic.ASSERT: ("assert", "return g(a)", ops.CHECK),
    Intrinsic.BYTE: ("string.byte", "return g('moon', a)", ops.BYTE_AT),
    Intrinsic.CEILING: ("math.ceil", "return g(a)", ops.CEILING),
    Intrinsic.ERROR: ("error", "g(a)", ops.CALL_BODY),
    Intrinsic.FLOAT_FUNCTION: ("math.sin", "return g(a)", ops.FLOAT_FUNCTION),
    Intrinsic.FLOOR: ("math.floor", "return g(a)", ops.FLOOR),
    Intrinsic.GET_METATABLE: ("getmetatable", "return g(b)", ops.METATABLE),
    Intrinsic.INSERT: ("table.insert", "g(b, a) return b", ops.SET_INTEGER),
    Intrinsic.IPAIRS: ("ipairs", "for _ in g(b) do end", ops.ENDS_LIST),
    Intrinsic.MAXIMUM: ("math.max", "return g(a, 3)", ops.SELECT),
    Intrinsic.MINIMUM: ("math.min", "return g(a, 3)", ops.SELECT),
    Intrinsic.NEXT: ("next", "for _ in g, b do end", ops.ITERATE_ENTRIES),
    Intrinsic.NEXT_INDEX: ("ipairs {}", "for _ in g, b, 0 do end", ops.ENDS_LIST),
    Intrinsic.PAIRS: ("pairs", "for _ in g(b) do end", ops.LACKS_HANDLER),
    Intrinsic.PROTECTED_CALL: ("pcall", "return g(echo, a)", ops.CALL_PROTECTED),
    Intrinsic.RAW_GET: ("rawget", "return g(b, a)", ops.RAW_GET),
    Intrinsic.SELECT: ("select", "return (g(a, 5, 6))", ops.NTH),
    Intrinsic.SET_METATABLE: ("setmetatable", "return g({}, b)", ops.SET_METATABLE),
    Intrinsic.SQUARE_ROOT: ("math.sqrt", "return g(a)", ops.SQUARE_ROOT),
    Intrinsic.STRING_LENGTH: ("string.len", "return g('moon')", ops.STRING_LENGTH),
    Intrinsic.SUBSTRING: ("string.sub", "return g('moon', a, 3)", ops.SUBSTRING),
    Intrinsic.TO_STRING: ("tostring", "return g(a)", ops.JOIN),
    Intrinsic.TYPE: ("type", "return g(a)", ops.TYPE_NAME),
    Intrinsic.YIELD: ("coroutine.yield", "return 0, g(a)", ops.YIELD),
}


_ONLY_SHORTCUTS = SHORTCUTS - set(USES)


# The oracle has no `bit`, so that has a file of its own. So do the shortcuts of native code.
@pytest.mark.parametrize(
    "intrinsic",
    [each for each in Intrinsic if each is not Intrinsic.BITS and each not in _ONLY_SHORTCUTS],
    ids=lambda intrinsic: intrinsic.name,
)
def test_it_is_declared_and_translated(intrinsic):
    function, body, operation = USES[intrinsic]
    arguments, tier = "2, list()", GENERATOR if intrinsic is Intrinsic.YIELD else FUNCTION
    case = Case(operation, body, arguments, setup=f"local g = {function}", tier=tier)
    subject = case.warmed_up((arguments,))
    builtin = subject.run(f"return ({function})").routine
    assert builtin.intrinsic is intrinsic
    subject.compile()
    with observing() as seen:
        subject.call(arguments)
    assert operation in seen.executed
    assert not seen.failures
    assert not seen.executed & {ops.CALL, ops.CALL_YIELDING, ops.CALL_ANYTHING}
    assert builtin.body.__name__ not in seen.callees
    assert subject.printed() == case.lua_prints((arguments,))

"""When a check is dropped or put off, nothing before the later failure may rely on it."""

import pytest
from jit.cases.case import Case, each_of

SQUARED = "local k = a * a local l = k * k local m = l * l local n = m * m local o = n * n local x = o * 0.5"
SUM = "local k = a + b local x = {} return c[k], x, x"
MAYBE = "local v if a then v = {} end b.x = v local w = b.x local x = {} return {}, x, x"

# A body, the calls that warm it up, and the call that the check is for.
PROGRAMS = {
    "a sum that is a string, repeated": (
        SUM.format("k * c.n"),
        "1, 1, { 1, 2, n = 2 }; 1, 1, { 1, 2, n = 0.5 }",
        "'1', '2', { n = 1 << 62 }",
    ),
    "a sum that is a string, divided": (SUM.format("k / 0"), "1, 1, list()", "'1', '2', list()"),
    "a sum that is a string, reduced": (SUM.format("k % 1.5"), "1, 1, list()", "'1', '2', list()"),
    "a sum that is a string, floored": (SUM.format("k // 1.5"), "1, 1, list()", "'1', '2', list()"),
    "a product too large for a float": (
        f"{SQUARED} return b[k], b[l], b[m], b[n], b[o], x, x",
        "1, list()",
        "1 << 62, list()",
    ),
    "nil, reduced": (MAYBE.format("7", "w % 3", "w + 1"), "true, { x = 1 }", "false, { x = 1 }"),
    "nil, measured": (MAYBE.format("'s'", "#w", "w < 't'"), "true, { x = 1 }", "false, { x = 1 }"),
    "a string's own attribute": (
        "local x = a.x local y = type(a.upper) return y, y, x + 1",
        "{ x = 1, upper = 1 }",
        "'text'",
    ),
    "a function's own attribute": (
        "local x = a.x local y = type(a.routine) return y, y, x + 1",
        "{ x = 1, routine = 1 }",
        "echo",
    ),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_result_is_luas(name):
    body, warm, wrong = PROGRAMS[name]
    case, calls = Case(None, body, warm=warm), (*each_of(warm), wrong)
    subject = case.warmed_up(calls)
    subject.compile()
    for arguments in calls:
        subject.call(arguments)
    assert subject.function.routine.is_compiled
    assert subject.printed() == case.lua_prints(calls)

"""Each script runs twice: with a small `n` it finishes, and with a large one a limit stops it."""

import pytest
from stdlib.twins import MoonletFunction

from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.limits.sizes import STRING_SIZE
from moonlet.runtime.signals import LimitReached

SMALL = 10


def run(source, n, steps=float("inf"), memory=None, version="5.3"):
    """Returns the number of steps taken."""
    function = MoonletFunction("local n = ... " + source, metered=True, version=version)
    function.state.collector.set_limit(memory)
    function.state.meter.switch_to(Budget(steps))
    function(n)
    return function.state.meter.switch_to(Budget()).steps


@pytest.mark.parametrize(
    ("source", "large"),
    [
        ("string.find(('a'):rep(n), '.-.-.-.-b')", 200),
        ("string.find(('a'):rep(n), ('a?'):rep(n) .. ('a'):rep(n) .. 'b')", 40),
        ("string.find(('a'):rep(n), '%w+=')", 50_000),
        ("string.find(('a'):rep(n), '(a*)%1b')", 5_000),
        ("string.find(('('):rep(n), '%b()')", 50_000),
        ("string.match('x' .. (' '):rep(n) .. 'x', '^%s*(.-)%s*$')", 50_000),
        ("string.gsub(('a'):rep(n), 'a*b', '')", 50_000),
        ("string.gsub(('a'):rep(n), '.', {})", 500_000),
        ("string.gsub(('a'):rep(n), '', ('%0'):rep(n))", 1_000),
        ("string.find('', ('.'):rep(n))", 500_000),
        ("string.format(('%%'):rep(n))", 500_000),
        ("string.format('%q', ('\\0'):rep(n))", 500_000),
        ("string.packsize(('b'):rep(n))", 500_000),
        ("string.rep('x', n)", 10**9),
        ("string.byte(('x'):rep(n), 1, -1)", 900_000),
        ("utf8.codepoint(('x'):rep(n), 1, -1)", 900_000),
        ("utf8.offset('a' .. ('\\x80'):rep(n), 2)", 500_000),
        ("local s = ('x'):rep(n) for i = 1, 100 do utf8.len(s) end", 500_000),
        ("local s = ('x'):rep(n) for i = 1, 100 do s:find('y', 1, true) end", 500_000),
        ("local s = ('x'):rep(n) for i = 1, 100 do s:find('y%d') end", 500_000),
        ("local s = ('x'):rep(n) for i = 1, 100 do s:gsub('y%d', '') end", 500_000),
        ("table.move({}, 1, n, 2)", 2**60),
        ("table.unpack({}, 1, n)", 900_000),
        ("table.concat(setmetatable({}, {__index = function() return '' end}), '', 1, n)", 2**60),
        ("table.insert(setmetatable({}, {__len = function() return n end}), 1, 0)", 2**60),
        ("table.remove(setmetatable({}, {__len = function() return n end}), 1)", 2**60),
        ("local t = {} for i = 1, n do table.insert(t, 1, i) end", 10_000),
        ("table.sort({string.byte(('ba'):rep(n), 1, -1)})", 50_000),
        ("table.sort({string.byte(('ba'):rep(n), 1, -1)}, math.ult)", 10_000),
    ],
)
def test_the_step_limit_holds(source, large):
    run(source, SMALL, steps=100_000)
    with pytest.raises(LimitReached, match="steps"):
        run(source, large, steps=100_000)


@pytest.mark.parametrize(
    ("source", "large"),
    [
        ("string.rep('x', n)", 10**9),
        ("string.rep('', n, 'x')", 10**9),
        ("string.pack('c' .. n, '')", 10**9),
        ("local s, t = ('x'):rep(n), {} for i = 1, 99 do t[i] = s end ('s'):rep(99):pack(table.unpack(t))", 10**6),
        ("local t = {} for i = 1, n do t[i] = ('ab '):rep(80):gmatch('%a+') end", 2_000),
        ("string.gsub(('a'):rep(n), 'a', ('b'):rep(n))", 30_000),
        ("string.gsub(('a'):rep(n), '.', ('b'):rep(n))", 30_000),
        ("string.gsub(('a'):rep(n), '.+', ('%0'):rep(n))", 10_000),
        ("string.gsub(('a'):rep(n), '.', function() return ('b'):rep(n) end)", 30_000),
        ("string.match(('a'):rep(n), ('('):rep(30) .. '.*' .. (')'):rep(30))", 10**6),
        ("string.find('', ('.'):rep(n))", 10**6),
        ("local s, t = ('x'):rep(n), {} for i = 1, 100 do t[i] = s end table.concat(t)", 10**6),
        ("local s, t = ('x'):rep(n), {} for i = 1, 100 do t[i] = i end table.concat(t, s)", 10**6),
        ("local s, t = ('x'):rep(n), {} for i = 1, 99 do t[i] = s end ('%s'):rep(99):format(table.unpack(t))", 10**6),
        ("local t = {1} while #t < n do table.move(t, 1, #t, #t + 1) end", 10**7),
        ("local t = {} for i = 1, n do table.insert(t, i) end", 10**6),
    ],
)
def test_the_memory_limit_holds(source, large):
    run(source, SMALL, memory=2 << 20)
    with pytest.raises(LimitReached, match="memory"):
        run(source, large, memory=2 << 20)


@pytest.mark.parametrize(
    ("version", "limit", "source", "large"),
    [
        ("5.1", "steps", "string.find(('a'):rep(n), '.-.-.-.-b')", 200),
        ("5.1", "steps", "string.gsub(('a '):rep(n), '%a*', '')", 500_000),
        ("5.1", "steps", "string.format('%q', ('\\0'):rep(n))", 500_000),
        ("5.1", "steps", "string.rep('x', n)", 10**9),
        ("5.1", "memory", "string.rep('x', n)", 10**9),
        ("5.1", "memory", "string.format('%q', ('\\0'):rep(n))", 600_000),
        ("5.1", "memory", "string.find('', ('a?'):rep(n))", 500_000),
        ("5.4", "steps", "string.gmatch(('a'):rep(n), '.-.-.-.-b', 2)()", 200),
        ("5.4", "steps", "utf8.len(utf8.char(1 << 30):rep(n), 1, -1, true)", 100_000),
        ("5.4", "steps", "local s = ('0'):rep(n) for i = 1, 100 do local _ = s + 1 end", 500_000),
        ("5.4", "memory", "local t = {} for i = 1, n do t[i] = ('ab'):gmatch('%a', 2) end", 20_000),
    ],
)
def test_limits_hold_in_the_other_versions(version, limit, source, large):
    limits = {limit: 100_000 if limit == "steps" else 2 << 20}
    run(source, SMALL, version=version, **limits)
    with pytest.raises(LimitReached, match=limit):
        run(source, large, version=version, **limits)


@pytest.mark.parametrize("pattern", ["%w+", "(%w+)=(%w+)", "([^\\n]*)\\n", "(.-)\\n", "%b()", "<(.-)>(.-)<", "%d*"])
@pytest.mark.parametrize(
    "loop",
    [
        "for _ in text:gmatch(pattern) do end",
        "local at = 0 repeat at = select(2, text:find(pattern, at + 2)) until not at",
        "text:gsub(pattern, '%0')",
    ],
)
def test_ordinary_scans_are_charged_linearly(loop, pattern):
    source = f"local pattern, text = '{pattern}', ('key=12 (a (b)) <i>word</i>\\n'):rep(n) {loop}"
    assert run(source, 1000) < 6 * run(source, 200)


@pytest.mark.parametrize("pattern", ["(.*:%d+: )done", ".-b.*c", ".+%b()"])
def test_a_leading_wildcard_is_tried_at_one_start(pattern):
    source = f"string.find(('a'):rep(n), '{pattern}')"
    assert run(source, 5000) < 6 * run(source, 1000)


@pytest.mark.parametrize(
    "call",
    [
        "s:sub(2)",
        "s:match('(%a+) ')",
        "s:find('(%a+) ')",
        "s:gmatch('%a+')",
        "s:gsub('%a', '%0.')",
        "s:gsub('%a', {})",
        "('%q'):format(s)",
        "string.pack('s1', s)",
        "string.unpack('s1', '\\2ab')",
    ],
)
def test_strings_bring_on_a_collection_where_no_steps_are_counted(call):
    function = MoonletFunction(f"local s = 'some words' local result = {call}")
    collector = function.state.collector
    collector.watch()
    sizes = []
    for _ in range(2):
        function()
        sizes.append(collector.size())
    assert sizes[1] - sizes[0] >= STRING_SIZE

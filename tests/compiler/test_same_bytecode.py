import pytest
from compiler.random_source import random_source
from compiler.reference import load_in_both
from hypothesis import given
from hypothesis import strategies as st

PROGRAMS = [
    "",
    "local a; local b; local c = nil; do local d end; ::x:: local e",
    "local a, b; a, b, a[b] = b, a; a[b], b, a = 1, 2, 3, 4",
    "local t; return function() t.x, t = 1, 2; return t end",
    "x = 1; y = 1.0; z = true; w = '1'; return x == 1, x == 1.0, x == true, x == nil",
    "x = 'a'; local function f() return 1, 2, 'a' end; return 'a'",
    "return -0.0, 0 * -1.0, 1 // 0, 1 % 0, 1 / 0, 2 ^ 1024, (-1) ^ 0.5, 1.5 | 1, 2 ^ 53 | 1, ~0, - -1",
    "return 0x7fffffffffffffff + 1, -0x8000000000000000, 0x8000000000000000 // -1, 1 << 64, -1 >> 1",
    "local a, b, c; return a .. b .. c, (a .. b) .. c, a .. (b .. c), a .. (b or b .. c)",
    "local a, b; a = a and b or not a; b = not (a and b); a = a < b or nil; return not not a",
    "while true do local a; f(function() return a end); if a then break end end",
    "repeat local a; f(function() return a end) until a",
    "do goto done; local a; ::done:: ; ::also:: end",
    "::top:: local a; f(function() return a end); if a then goto top end",
    "if false then goto a elseif nil then goto a; ; else x() end ::a::",
    "while nil do end repeat until nil while 'a' do break end",
    "return {a\n,\nb\n=\n1,\nc\n(\n)\n}",
    "return f\n(\n1\n)\n+\n-\na\n<\nb",
    "local _ENV = {}; x = y; return function() return z end",
    "return '\\u{0}\\u{7FF}\\u{D800}\\u{10FFFF}\\u{000000041}\\0\\255\\1234\\\r\n\\\n\r\\z\r\r\n', '\"', \"'\\\"\"",
    "return [[\r\na\n\rb\r\rc]], [=[]]]=], [[]] --[==[\n]]\n]==] --[= not long\n",
    "return 3., .5, 1e2, 1E+2, 0xA.8P-1, 0xffffffffffffffffff, 123456789012345678901234567890, 0e0, 007",
    f"return '{'a' * 40}', '{'b' * 41}', '{'c' * 253}', '{'d' * 254}', '{'e' * 255}'",
]


@pytest.mark.parametrize("strip", [False, True])
@pytest.mark.parametrize("source", PROGRAMS)
def test_programs(source, strip):
    assert isinstance(load_in_both(source, strip=strip), bytes)


@pytest.mark.parametrize("size", [7, 8, 15, 16, 17, 31, 33, 49, 50, 51, 100, 101, 255, 257, 1000])
def test_constructors_around_size_boundaries(size):
    fields = "".join(f"k{i} = {i}," for i in range(size))
    assert isinstance(load_in_both(f"return {{{'1,' * size}}}, {{{'x,' * size} f()}}, {{{fields}}}, o:m(g.h)"), bytes)


def test_extra_arguments_for_many_constants_and_batches():
    assert isinstance(load_in_both("return {" + ",".join(map(str, range(2**18 + 2))) + "}"), bytes)


@given(st.integers(0, 2**32))
def test_random_programs(seed):
    load_in_both(random_source(seed))


def test_random_programs_are_mostly_valid():
    assert sum(isinstance(load_in_both(random_source(seed)), bytes) for seed in range(200)) > 180


@pytest.mark.parametrize("constants", [0, 250, 255, 256])
@pytest.mark.parametrize("space", [" ", "\n", "--\n"])
def test_constructors_of_literals(constants, space):
    literals = ["1", "1.0", "'a'", "true", "false", "nil", "- 2", "- 2.5", "- 0", "- 0.0", "- '1'", "- 2 ^ 2", "1 + x"]
    fields = [f"{key} {value}" for key in ("", "k =", "[ 1 ] =", "[ 'k' ] =", "[ nil ] =") for value in literals]
    words = ("{ " + " , ".join(f"{field} ; x or y , {{ {field} }}" for field in fields) + " }").split()
    before = f"local _ = {{{','.join(map(str, range(100, 100 + constants)))}}} return "
    for period in (1, 5, len(words)):
        source = "".join(word + (" " if index % period else space) for index, word in enumerate(words))
        assert isinstance(load_in_both(before + source), bytes)


@pytest.mark.parametrize("field", ["1", "-1", "k = 1", "k = -1", "[1] = 2"])
def test_literals_in_constructors_near_the_limits(field):
    constants = f"x = {{{','.join(map(str, range(100, 400)))}}}"
    for count in range(194, 201):
        load_in_both(f"return {'(' * count}{{{field}, {field}}}{')' * count}")
    for count in range(248, 255):
        load_in_both(f"{constants} f({'x,' * count}{{{field}, {field}}})")


@pytest.mark.parametrize(
    "source",
    [
        *PROGRAMS,
        "return 1 .. 2, ..., a.b, 12.5e1, 12345678901234567.5, a ~= b, a <= b >> c // d --[==[ x ]==] -- y\r\n, 'z'",
        *("x = 1..2", "x = 1 $", "x = \xe9", "x = [=", "x = [==[ a", "x = 'a\nb'", "x = = 'a", "x = 12a", "x = \0"),
    ],
)
def test_tokens_that_cross_the_end_of_a_window(source, monkeypatch):
    monkeypatch.setattr("moonlet.compiler.lexer._MOST_KNOWN_TOKENS", 30)
    for size in range(1, 24):
        monkeypatch.setattr("moonlet.compiler.lexer._WINDOW", size)
        load_in_both(source)

"""Both directions, compared with what real Lua makes of the same text."""

import math
from functools import cache

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from oracle import real_lua

from moonlet import LuaSyntaxError, dumps, loads

VERSIONS = ("5.1", "5.3", "5.4")
# Gives a value as nested Lua lists, which lupa passes on without merging keys or changing numbers.
READER = b"""
local function describe(value, depth)
  if type(value) == "number" then
    local is_integer = math.type and math.type(value) == "integer"
    return (is_integer and "i" or "f") .. string.format(is_integer and "%d" or "%.17g", value)
  elseif type(value) == "string" then return "s" .. value
  elseif type(value) ~= "table" then return "w" .. tostring(value)
  elseif depth == 0 then return "wdeep" end
  local entries = {}
  for key, item in pairs(value) do entries[#entries + 1] = {describe(key, 0), describe(item, depth - 1)} end
  return entries
end
return function(text, depth)
  local globals = setmetatable({}, {__index = {math = math}})
  local function compile(source)
    if not setfenv then return load(source, "=data", "t", globals) end
    local chunk = loadstring(source)
    return chunk and setfenv(chunk, globals)
  end
  local chunk = text:find("[^%s;]") and compile("return " .. text) or compile(text)
  if not chunk then return nil end
  local results = (function(...) return {n = select("#", ...), ...} end)(chunk())
  if results.n == 0 then return describe(globals, depth), "wnil" end
  return describe(results[1], depth)
end
"""


@cache
def reader_of(version):
    return real_lua(version, encoding=None).execute(READER)


def number(value, version):
    """Comparable whatever its type, and with the sign of a zero."""
    return repr(float(value) if version == "5.1" else value)


def from_lua(description, version):
    if not isinstance(description, bytes):
        return {from_lua(entry[1], version): from_lua(entry[2], version) for entry in description.values()}
    kind, text = description[:1], description[1:]
    return text if kind == b"s" else text.decode() if kind == b"w" else repr((int if kind == b"i" else float)(text))


def meanings(text, version, depth):
    """None if Lua refuses it. A chunk with no result stands for its globals, or for nil."""
    results = reader_of(version)(text, depth)
    return results and [from_lua(each, version) for each in (results if isinstance(results, tuple) else [results])]


def from_python(value, version, depth):
    if isinstance(value, (list, dict)):
        if depth == 0:
            return "deep"
        return {
            from_python(key, version, 0): from_python(item, version, depth - 1)
            for key, item in (enumerate(value, 1) if isinstance(value, list) else value.items())
            if item is not None
        }
    if value is None or isinstance(value, bool):
        return {None: "nil", True: "true", False: "false"}[value]
    if isinstance(value, str):
        return value.encode("utf-8", "surrogateescape")
    return value if isinstance(value, bytes) else number(value, version)


def assert_means(text, value, versions=VERSIONS, depth=200):
    for version in versions:
        assert from_python(value, version, depth) in (meanings(text, version, depth) or []), version


strings = st.text(max_size=8) | st.binary(max_size=8).map(lambda data: data.decode("utf-8", "surrogateescape"))
scalars = st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats() | strings
keys = strings | st.sampled_from(["end", "goto", "nil", "x", True, -1, 2, 3, 0.5, math.inf, 1e300])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, min_size=1, max_size=8) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=12,
)


@given(values, st.sampled_from([None, 2]))
@example([0, -0.0, 0.0, math.inf, -(2**63), 2.0**63, 5e-324], None)
@example([-0.0, 0, math.inf], None)
def test_what_is_written_is_read_back_by_all(value, indent):
    text = dumps(value, indent=indent)
    assert repr(loads(text)) == repr(value)
    assert_means(text.encode(), value)
    assert_means(dumps({"v": value}, indent=indent, assignments=True).encode(), {"v": value})


@pytest.mark.parametrize(("before", "depth"), [(0, 190), (49, 45), (3, 120)])
def test_deep_lists_do_not_exhaust_the_registers_of_lua(before, depth):
    value = 0
    for level in range(depth):
        value = [*range(level * before, (level + 1) * before), value]
    assert loads(dumps(value)) == value
    assert_means(dumps(value).encode(), value)


def test_deep_keys_do_not_exhaust_the_registers_of_lua():
    """After 256 constants, each key needs a register."""
    value = -0.0
    for level in range(120):
        value = {level + 0.5: value}
    variables = {"constants": [f"c{number}" for number in range(300)], "deep": value}
    assert_means(dumps(variables, assignments=True).encode(), variables)
    with pytest.raises(ValueError, match="too deeply for Lua's registers"):
        dumps({"deeper": value})


@given(st.binary(max_size=20) | st.integers(-(2**63), 2**63 - 1) | st.floats())
@example(-(2**63))
@example(b"\x001\r\n")
def test_what_the_q_format_writes(value):
    versions = VERSIONS if isinstance(value, bytes) else VERSIONS[1:] if math.isfinite(value) else ["5.4"]
    for version in versions:
        assert repr(loads(formatter_of(version)(b"%q", value), encoding=None)) == repr(value)


@cache
def formatter_of(version):
    return real_lua(version, encoding=None).eval("string.format")


SPACES = ["", "", " ", "\r\n\t", "-- c\n", "--[[ c ]]", "--[=[ ]] ]=]", "--[[ ] ]]", "--[ c\r"]
COMMON_LITERALS = [
    *"nil true false 0 1 2 -3 007 1.0 -2.5 .5 5. 1e3 1E-2 0xff -0x10 1e9999 1/0 -1/0 (0/0) -math.huge".split(),  # noqa: SIM905
    *["''", '"a"', "'é\"'", r'"\n\\\""', r'"\0\65\255"', '"a\\\r\nb"', "[[\nx]]", "[[a\r\nb]]", "[=[]]]=]"],
    *["{}", "{ }", r"'\'\0011\25x'", "[[a]b]]", "9223372036854775808", "-9223372036854775808", "0x1p2"],
    "1, 2, 3, 4, 5, 6.5, -7, 8e1, 9, 10",
    "7, " * 48 + "8",
]
KEYS = ["", "", "", "a=", "b =", "['a']=", '[ "é" ] =', "[1]=", "[2]=", "[50]=", "[1.0]=", "[-1]=", "[ [[b]] ]="]
KEYS += ["[2.5]=", r"['\97']="]
FORMS = ["%s", "return %s;", "x = %s", "do local t = {%s} t[1] = 2 t.a = nil return t end", "x={{}}x[1].a={%s}y=x[1]"]
INSERTS = [*"{}[]()=,;-./\\'\"\n\r\0 0123456789xeEpzu_aé#", "--", "[[", "]]", "\\x41", "\\u{e9}", "\\z", "nil", "end"]


def random_table(random, depth=3):
    fields = []
    for _ in range(random.randrange(5)):
        value = random_table(random, depth - 1) if depth and random.random() < 0.3 else random.choice(COMMON_LITERALS)
        parts = [random.choice(KEYS), value, random.choice(",,;")]
        fields += [piece for part in parts for piece in (random.choice(SPACES), " " * part.startswith("-"), part)]
    return "{" + "".join(fields[: random.choice([None, -1])]) + "}"


def random_file(random):
    return random.choice(FORMS) % random_table(random)


@given(st.randoms(use_true_random=True))
def test_generated_files_mean_what_they_do_in_lua(random):
    for _ in range(3):
        text = random_file(random).encode()
        assert_means(text, loads(text))


@given(st.randoms(use_true_random=True))
def test_a_damaged_file_is_refused_or_means_what_it_does_in_lua(random):
    original = random_file(random)
    for _ in range(15):
        at = random.randrange(len(original))
        text = (original[:at] + random.choice(["", *INSERTS]) + original[at + random.randrange(3) :]).encode()
        try:
            value = loads(text)
        except LuaSyntaxError as error:
            assert error.line >= 1 and error.column >= 1
        else:
            # Lua 5.1 reads some escapes and integers otherwise, and only a file may begin with `#`.
            if not text.startswith(b"#"):
                assert_means(text, value, VERSIONS[1:], depth=8)

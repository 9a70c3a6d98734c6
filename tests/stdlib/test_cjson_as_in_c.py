"""`cjson` against Lua CJSON 2.1.0, which runs in one process for each version of Lua."""

import subprocess
from contextlib import ExitStack
from subprocess import PIPE, Popen

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moonlet import Lua
from moonlet.stdlib.modules.cjson import stretches

VERSIONS = ("5.1", "5.3")

# Gives a function that runs a chunk, with new modules in `cjson` and `safe`, and describes what it returns or raises.
PRELUDE = r"""
local modules = {require "cjson", require "cjson.safe"}

local function describe(value)
  if type(value) == "table" then
    local entries = {}
    for key, member in pairs(value) do entries[#entries + 1] = describe(key) .. "=" .. describe(member) end
    table.sort(entries)
    return #value .. "{" .. table.concat(entries, ",") .. "}"
  elseif type(value) == "number" then
    return value ~= value and "nan" or ("%s %.17g"):format(tostring(value), value)
  end
  return value == cjson.null and "null" or type(value) .. " " .. tostring(value)
end

function all(...) return {n = select("#", ...), ...} end

function nested(depth) return depth > 1 and {nested(depth - 1)} or {} end

-- The keys of an object come in no fixed order, so its text is compared by its meaning and its bytes.
function unordered(text)
  local bytes = {text:byte(1, -1)}
  table.sort(bytes)
  return cjson.decode(text), table.concat(bytes, " ")
end

return function(source)
  cjson, safe = modules[1].new(), modules[2].new()
  local results = all(pcall(assert((loadstring or load)(source, "=test"))))
  for i = 1, results.n do results[i] = describe(results[i]) end
  return table.concat(results, " | ")
end
"""

SERVER = r"""
local function receive()
  local length = io.read("*l")
  return length and io.read(tonumber(length))
end
local run = (loadstring or load)(receive())()
for source in receive do
  local answer = run(source)
  io.write(#answer, "\n", answer)
  io.flush()
end
"""


class RealLua:
    def __init__(self, process):
        self._process = process
        self._send(PRELUDE)

    def __call__(self, source):
        self._send(source)
        return self._process.stdout.read(int(self._process.stdout.readline())).decode("latin-1")

    def _send(self, text):
        self._process.stdin.write(f"{len(text)}\n{text}".encode("latin-1"))
        self._process.stdin.flush()


def moonlet(version, **options):
    return Lua(version=version, modules=["cjson"], encoding="latin-1", cache=False, **options).execute(PRELUDE)


@pytest.fixture(scope="module")
def real():
    """By version."""
    if any(
        subprocess.run(f"lua{version} -l cjson -e ''", shell=True, capture_output=True).returncode
        for version in VERSIONS
    ):
        pytest.skip("needs lua5.1, lua5.3 and lua-cjson")
    with ExitStack() as processes:
        yield {
            version: RealLua(processes.enter_context(Popen([f"lua{version}", "-e", SERVER], stdin=PIPE, stdout=PIPE)))
            for version in VERSIONS
        }


@pytest.fixture(scope="module")
def assert_agree(real):
    """Each example serves every version, because making one takes longer than running it."""
    ours = {version: moonlet(version) for version in VERSIONS}

    def check(source):
        for version in VERSIONS:
            assert ours[version](source) == real[version](source), f"in {version}: {source}"

    return check


def literal(text):
    """A Lua string with these bytes."""
    return (
        '"' + "".join(each if " " <= each <= "~" and each not in '"\\' else f"\\{ord(each):03}" for each in text) + '"'
    )


def joined(pieces, separator="", **sizes):
    return st.lists(pieces, **sizes).map(separator.join)


def formatted(template, *parts):
    return st.builds(template.format, *parts)


BYTES = st.binary(max_size=12).map(lambda data: data.decode("latin-1"))
FINITE = st.floats(allow_nan=False, allow_infinity=False).map(repr) | st.integers(-(2**63) + 1, 2**63 - 1).map(str)

ESCAPES = [*(f"\\{each}" for each in '"\\/bfnrt'), r"\u0000", r"\u0041", r"\u00e9", r"\uFFFF", r"\uD83d\udE00"]
CHARACTERS = [*"au/[]{},: \n\x01\x7f\xff\x80", "\xc3\xa9", "\xed\xa0\x80", "\xf0\x9f\x98\x80", "ud800"]
BAD_ESCAPES = ["\\", r"\x", r"\u", r"\u12", r"\u+123", r"\u1_23", r"\ud800", r"\udc00", r"\ud800\u0041", r"\U0041"]
NUMBER_PARTS = [*"0019+-..eExXpPf_ ", "0x", "inf", "Infinity", "nan", "NaN", "(a)", "999", "1" * 20]
SYNTAX = [*'[]{},:" \t\r\n\f\0', "true", "false", "null", "tru", "Null", '"a"', '"a":', "1", "\xef\xbb\xbf", "/*"]

JSON_STRINGS = formatted('"{}"', joined(st.sampled_from(ESCAPES + CHARACTERS), max_size=5))
SPACES = st.sampled_from(["", "", " ", "\r\n\t"])
DOCUMENTS = st.recursive(
    JSON_STRINGS | FINITE | st.sampled_from(["true", "false", "null", "-0", "1E400", "0x10", "1.", "NaN"]),
    lambda inner: (
        formatted("[{}{}]", joined(inner, ", ", max_size=4), SPACES)
        | formatted("{{{}}}", joined(formatted("{}{}:{}", JSON_STRINGS, SPACES, inner), ",", max_size=4))
    ),
    max_leaves=8,
)

LUA_SCALARS = BYTES.map(literal) | FINITE | st.sampled_from(["true", "false", "cjson.null", "nil"])
LUA_VALUES = st.recursive(
    LUA_SCALARS,
    lambda inner: formatted(
        "{{{}}}",
        joined(
            inner | formatted("[{}] = {}", st.sampled_from(["'a'", "'/'", "''", 0, -1, 1.5]), inner), ",", max_size=5
        ),
    ),
    max_leaves=8,
)


@given(DOCUMENTS)
def test_documents(assert_agree, text):
    # Padding keeps the text from being one stretch, and a low limit on depth keeps it from `json` altogether.
    assert_agree(f"""
        local text = {literal(text)}
        local whole, padded = cjson.decode(text), cjson.decode(text .. (" "):rep({stretches.LONGEST}))
        cjson.decode_max_depth({stretches.DEEPEST - 1})
        return whole, padded, safe.decode(text), cjson.decode(text)
    """)


@given(DOCUMENTS, st.sampled_from(["", *SYNTAX, *BAD_ESCAPES]), st.integers(0, 200), st.integers(0, 2))
def test_damaged_documents(assert_agree, text, insertion, position, dropped):
    position %= len(text)
    assert_agree(f"return cjson.decode({literal(text[:position] + insertion + text[position + dropped :])})")


@given(joined(st.sampled_from(SYNTAX), max_size=8))
def test_tokens_in_any_order(assert_agree, text):
    assert_agree(f"return cjson.decode({literal(text)})")


@given(joined(st.sampled_from(ESCAPES + BAD_ESCAPES + CHARACTERS), max_size=5))
def test_escapes(assert_agree, text):
    assert_agree("return cjson.decode(" + literal(f'"{text}"') + ")")


@given(joined(st.sampled_from(NUMBER_PARTS), min_size=1, max_size=5))
def test_numerals(assert_agree, text):
    assert_agree(f"""
        safe.decode_invalid_numbers(false)
        return all(safe.decode("{text}")), all(pcall(cjson.decode, "[{text}]"))
    """)


@given(LUA_VALUES)
def test_encoding_values(assert_agree, value):
    assert_agree(f"return unordered(cjson.encode({value}))")


@given(FINITE, st.integers(1, 14))
def test_encoding_numbers(assert_agree, number, precision):
    assert_agree(f"cjson.encode_number_precision({precision}) return cjson.encode{{{number}, {{[-0.5] = 1}}}}")


@given(st.lists(st.integers(1, 24), max_size=8), st.booleans(), st.integers(0, 4), st.integers(0, 12))
def test_sparse_arrays(assert_agree, keys, converts, ratio, safe):
    assert_agree(f"""
        cjson.encode_sparse_array({str(converts).lower()}, {ratio}, {safe})
        return unordered(cjson.encode{{{", ".join(f"[{key}] = {key}" for key in keys)}}})
    """)


SETTINGS = [
    "decode_invalid_numbers", "decode_max_depth", "encode_invalid_numbers", "encode_keep_buffer", "encode_max_depth",
    "encode_number_precision", "encode_sparse_array",
]  # fmt: skip
ARGUMENTS = [
    "", "nil", "true", "false", "'on'", "'off'", "'null'", "'on\\0'", "'other'", "0", "1", "-1", "14", "15", "2.5",
    "'3'", "2^31 - 1", "2^31", "2^32 + 5", "{}", "nil, nil", "true, 5", "nil, nil, 3", "true, -1", "true, 3, {}",
    "1, 2, 3, 4",
]  # fmt: skip


def test_settings(assert_agree):
    for name in SETTINGS:
        for arguments in ARGUMENTS:
            assert_agree(f"""
                return all(pcall(function() return all(cjson.{name}({arguments})) end)), all(cjson.{name}())
            """)


@pytest.mark.parametrize("function", ["cjson.encode", "cjson.decode", "safe.encode", "safe.decode"])
def test_arguments(assert_agree, function):
    for arguments in ("", "nil", "1, 2", "12", "1.5", "true", "{}", "print", "coroutine.create(nested)", "cjson.null"):
        assert_agree(f"return all({function}({arguments}))")


def test_infinities_and_nan(assert_agree):
    for choice in ("false", "true", "'null'"):
        for value in ("0/0", "-(0/0)", "1/0", "{-1/0}", "{[-1/0] = 1}", "{[1/0] = 1}"):
            assert_agree(f"safe.encode_invalid_numbers({choice}) return safe.encode({value})")


def test_odd_keys(assert_agree):
    for key in ("true", "{}", "print", "cjson.null", "2^31", "2^53", "1e300", "2.0"):
        assert_agree(f"return safe.encode{{[{key}] = 1}}")


def test_the_limit_on_depth_in_decoding(assert_agree):
    for limit in (1, stretches.DEEPEST, stretches.DEEPEST + 1, 15):
        for depth in (limit, limit + 1):
            assert_agree(f"cjson.decode_max_depth({limit}) return cjson.decode('{'[1, ' * depth}2{']' * depth}')")


def test_where_a_text_ends(assert_agree):
    for text in ("", "\0", "1\0", "\0[", "[]\0x", '"a\0"', "1,2", "1],[2"):
        assert_agree(f"return cjson.decode({literal(text)})")


def test_an_odd_member_in_a_long_array(assert_agree):
    for odd in ("1", "0x10", '"\xff\\u00e9"', "", "}", r'"\ud800"'):
        text = "[" + '{"a": [1, "]"]}, ' * 300 + odd + ", 2" * 9 + "]"
        assert_agree(f"return cjson.encode(cjson.decode({literal(text)}))")


def test_repeated_keys(assert_agree):
    spellings = '{"a": 1, "\\u0061": 2, "\\u00e9": 3, "\xc3\xa9": 4, "1": 5}'
    far_apart = "{" + ",".join(f'"key{index % 450}": {index}' for index in range(500)) + "}"
    assert_agree(f"return cjson.decode({literal(spellings)}), cjson.decode({literal(far_apart)})")


CASES = [
    "return cjson._NAME, cjson._VERSION, safe._NAME, type(cjson.null), cjson.null == safe.null",
    "cjson.encode_max_depth(1) return cjson.new().encode_max_depth(), safe.encode_max_depth()",
    "return safe.new().decode('[')",
    "local t = {} for i = 0, 255 do t[i + 1] = string.char(i) end return cjson.encode(table.concat(t))",
    r"""return cjson.encode{[('k\n/\127'):rep(3000)] = {1, ('\0\255"'):rep(6000), 2}}""",
    "local t = {} for i = 1, 300 do t[i] = {i, {x = ('/'):rep(i)}} end return cjson.encode(t)",
    "return cjson.encode{{1, nil, 3, nil}, {nil, nil}, {0, '', false}, -1 / (1/0)}",
    "local t = {1, 2, x = 1} t.x = nil t[2] = nil return cjson.encode(t)",
    "return cjson.encode(setmetatable({1, nil, 3}, {__index = error, __len = error, __pairs = error, __eq = error}))",
    "return cjson.encode(nested(1000)), safe.encode(nested(1001))",
    "cjson.encode_max_depth(2) return cjson.encode(nested(2)), pcall(cjson.encode, nested(3))",
    "local t = {} t[1] = {x = t} return safe.encode(t)",
    "local t = {1} return cjson.encode{t, t, {t}}",
    """return cjson.encode(cjson.decode(('['):rep(1000) .. (']'):rep(1000))), safe.decode(('{"a": ['):rep(501))""",
    r"""return cjson.decode('"' .. ('\\ud83d\\ude00\195\169\255'):rep(700) .. '"')""",
    r"""return cjson.decode('"\\n' .. ('\226\130\172'):rep(30000) .. '\\n"')""",
]


def test_modules_tables_and_long_strings(assert_agree):
    for source in CASES:
        assert_agree(source)


def test_with_a_hash_seed_keys_come_in_the_same_order(real):
    """Only 5.1 hashes strings alike in every process."""
    source = """
        local object = cjson.decode '{"id": 7, "price": [2, 3], "none": null, "deep": {"x": 1, "y": 2, "z": 3}}'
        return cjson.encode(object), cjson.encode{1, 2, a = 1, b = 2, [5] = 1, [1.5] = 3}
    """
    assert moonlet("5.1", hash_seed=0)(source) == real["5.1"](source)

"""What `loads` takes, and what it gives."""

import math
import subprocess
import sys

import pytest

from moonlet import Lua, dumps, loads

FIFTY = ", ".join(map(str, range(1, 51)))

SAVED_VARIABLES = (
    '\r\nAddonDB = {\r\n\t["profiles"] = {\r\n\t\t["Zoë - Realm"] = {\r\n\t\t\t["icon"] = "Icons\\\\x",\r\n'
    '\t\t\t["bars"] = {\r\n\t\t\t\t0.5, -- [1]\r\n\t\t\t\tnil, -- [2]\r\n\t\t\t\t{\r\n\t\t\t\t}, -- [3]\r\n\t\t\t},\r\n'
    "\t\t},\r\n\t},\r\n}\r\nAddonCharDB = nil\r\n"
)
MISSION = """mission =
{
    ["groups"] =
    {
        [1] =
        {
            ["x"] = -2.8e+05,
            ["task"] = "a\\
b",
        }, -- end of [1]
    }, -- end of ["groups"]
} -- end of mission
"""
ROCKSPEC = """package = "demo"; version = '1.0-1'
description = { detailed = [[
  Text.
]] }
source = { tag = version }
build = {}
build.modules = { ["demo.init"] = "src/init.lua" }
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            SAVED_VARIABLES,
            {"AddonDB": {"profiles": {"Zoë - Realm": {"icon": "Icons\\x", "bars": {1: 0.5, 3: {}}}}}},
        ),
        (MISSION, {"mission": {"groups": [{"x": -280000.0, "task": "a\nb"}]}}),
        (
            ROCKSPEC,
            {
                "package": "demo",
                "version": "1.0-1",
                "description": {"detailed": "  Text.\n"},
                "source": {"tag": "1.0-1"},
                "build": {"modules": {"demo.init": "src/init.lua"}},
            },
        ),
        (
            "do local _={1/0 --[[math.huge]],-1/0 --[[-math.huge]],0/0,-math.huge};return _;end",
            [math.inf, -math.inf, math.nan, -math.inf],
        ),
        ("{1e9999, -1e9999, (0/0), -(0/0), 0x1.8p+1}", [math.inf, -math.inf, math.nan, math.nan, 3.0]),
        ("{0x8000000000000000, math.mininteger, -0x8000000000000000}", [-(2**63)] * 3),
        ("{9223372036854775807, 9223372036854775808, 0x1ffffffffffffffff}", [2**63 - 1, 2.0**63, -1]),
        ("{-9223372036854775808, -0x1.8p1, -0x0p0, 0xA.}", [-(2.0**63), -3.0, -0.0, 10.0]),
        (r"{['\x41\\'] = '\255\2555\25\0', [-0.0] = {}}", {"A\\": "\udcff\udcff5\x19\0", 0: {}}),
        ("{- 1, - -1, -0, -0.0, .5, 5., 007, 1E2}", [-1, 1, 0, -0.0, 0.5, 5.0, 7, 100.0]),
        (
            "{1, 2, 3, 4, 5, 6, -0, -0.0, 1e999, 8, 09, 10, 11, 12, 13, 9223372036854775808, 1,}",
            [1, 2, 3, 4, 5, 6, 0, -0.0, math.inf, 8, 9, 10, 11, 12, 13, 2.0**63, 1],
        ),
        ("local config <const> = {a = 1} config.b = 2 return config", {"a": 1, "b": 2}),
        ("a = {b = {}} a.b['c'] = 1", {"a": {"b": {"c": 1}}}),
        ("a = {} a[2] = 'y' a[1] = 'x' b = {1, 2} b[1] = nil", {"a": ["x", "y"], "b": {2: 2}}),
        ("a = {[true] = 1} a[true] = nil a[1] = 2", {"a": [2]}),
        ("a, b, c = 1, 2 a, b = b, a", {"a": 2, "b": 1}),
        ("local a = 1 do local a = 2 b = a end c = a", {"b": 2, "c": 1}),
        ("math = {huge = 1} a = math.huge", {"math": {"huge": 1}, "a": 1}),
        ("math.huge", math.inf),
        ("nil", None),
        ("return", None),
        ("return ({1});", [1]),
        ("-- nothing", {}),
        ("{goto = 1}", {"goto": 1}),
        ("{[1.0] = 'a'; [2] = 'b'}", ["a", "b"]),
        ("{[true] = 1, [false] = 2, [0.5] = 3, [-1] = 4}", {True: 1, False: 2, 0.5: 3, -1: 4}),
        ("{[true] = 1, [1] = nil}", {True: 1}),
        ("{a = 1, a = 2, b = 1, b = nil}", {"a": 2}),
        ("{'item', [1] = 'field'}", ["item"]),
        ("{[1] = 'field', nil}", {}),
        (f"{{{FIFTY}, [1] = 'field'}}", ["field", *range(2, 51)]),
        (f"{{[1] = 'field', {FIFTY}}}", [*range(1, 51)]),
        (r"'\a\b\f\n\r\t\v\\\"\'\0\65\0659\x41\u{20AC}\z   !'", "\a\b\f\n\r\t\v\\\"'\0AA9A€!"),
        (r'{"\195\169\xff", "é\n"}', ["é\udcff", "é\n"]),
        ("{[[\r\na\r\nb\rc\n\rd\n\ne]], [==[]]]==], [[\n\nx]]}", ["a\nb\nc\nd\n\ne", "]]", "\nx"]),
        ("{--[==[ ]] ]==] 1 --[[ ] ]], --[= line\r{2 --[=[]=]} --[=[]=], 3}", [1, [2], 3]),
        ("\ufeff#!/usr/bin/lua\nreturn 1", 1),
        (b"\xef\xbb\xbfa = '\xe9'", {"a": "\udce9"}),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_data_as_programs_write_it(text, expected):
    assert repr(loads(text)) == repr(expected)


def test_references_stay_shared_when_a_table_changes_its_shape():
    data = loads("do local _ = {a = {1}} _.b = _.a _.self = _ _.a.x = 2 return _ end")
    assert data["a"] == {1: 1, "x": 2}
    assert data["b"] is data["a"]
    assert data["self"] is data


def test_repeated_references_are_not_expanded():
    data = loads("local a = {}" + " a = {a, a}" * 2000 + " a[3] = 1 return a")
    assert data[0] is data[1]


def test_encodings():
    assert loads(b"a = {['\xe9'] = '\\233'}", encoding="cp1252") == {"a": {"é": "é"}}
    assert loads("a = {b = 'é', ['c'] = [[d]]} a.e = 1", encoding=None) == {
        b"a": {b"b": b"\xc3\xa9", b"c": b"d", b"e": 1}
    }
    with pytest.raises(LookupError, match="unknown encoding"):
        loads("1", encoding="klingon")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_is_skipped(encoding):
    data = "\ufeffa = '表'\r\n".encode(encoding)
    assert loads(data, encoding=encoding) == {"a": "表"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "iso2022_jp", "cp037", "gbk"])
def test_a_named_encoding(encoding):
    value = {"a": "§"}
    assert loads('a = "§"'.encode(encoding), encoding=encoding) == value
    assert loads(dumps(value, encoding=encoding).encode(encoding), encoding=encoding) == value


@pytest.mark.parametrize(("encoding", "word"), [("shift_jis", "表"), ("gbk", "乗"), ("big5", "許")])
def test_a_character_that_ends_in_the_byte_of_a_backslash(encoding, word):
    quoted = Lua(encoding=None).eval("('%q'):format(...)", word.encode(encoding))
    assert loads(quoted, encoding=encoding) == loads(dumps(word, encoding=encoding), encoding=encoding) == word


def test_only_text_is_taken():
    with pytest.raises(TypeError, match="takes str or bytes, not int"):
        loads(5)


def test_shapes_are_those_of_to_python():
    text = "{{}, {1, 2}, {[2] = 1, [1] = 2}, {1, nil, 3}, {1, x = 2}, {[0] = 1, 2}}"
    assert loads(text) == Lua().eval(text).to_python()


def test_the_runtime_is_not_imported():
    program = "import moonlet, sys; moonlet.loads(moonlet.dumps({'a': [1]})); print('moonlet.runtime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"

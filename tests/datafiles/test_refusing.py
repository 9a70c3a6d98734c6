"""What is not data is a LuaSyntaxError that says where and why."""

import inspect
import pickle
import sys

import pytest

from moonlet import LuaSyntaxError, dumps, loads


def refusal(text, **options):
    with pytest.raises(LuaSyntaxError) as caught:
        loads(text, **options)
    return caught.value


@pytest.mark.parametrize(
    ("text", "line", "column", "problem"),
    [
        ("a = f()", 1, 5, "unknown name 'f' (calls are not data)"),
        ("print('x')", 1, 6, "calls are not data"),
        ("os.exit()", 1, 1, "unknown name 'os'"),
        ("{\n  a = b,\n}", 2, 7, "unknown name 'b'"),
        ("do local a = 1 end return a", 1, 27, "unknown name 'a'"),
        ("math.random", 1, 1, "unknown name 'math.random'"),
        ("{f = function() end}", 1, 6, "functions are not data"),
        ("{1 + 2}", 1, 4, "found '+' (operators are not data)"),
        ("a = 'x' .. 'y'", 1, 9, "operators are not data"),
        ("1/2", 1, 2, "operators are not data"),
        ("-'1'", 1, 1, "only a number can be negative"),
        ("while true do end", 1, 1, "expected a value, but found 'while'"),
        ("a = 1 if a then end", 1, 7, "expected an assignment, but found 'if'"),
        ("return 1, 2", 1, 9, "expected the end of the text"),
        ("do a = 1", 1, 9, "expected an assignment or 'end'"),
        ("a = 1 a.b = 2", 1, 8, "'a' is not a table"),
        ("_ENV = {}", 1, 1, "_ENV is not"),
        ("local a <const> = 1 a = 2", 1, 21, "'a' is a constant"),
        ("local a <close> = 1", 1, 10, "expected 'const'"),
        ("{{1} {2}}", 1, 6, "expected ',' or '}', but found '{'"),
        ("{[[a]] b]]}", 1, 8, "found 'b'"),
        ("{1 --[[a]] b]], 2}", 1, 12, "found 'b'"),
        ("{1,,}", 1, 4, "expected a value"),
        ("{end = 1}", 1, 2, "found 'end'"),
        ("{a = {1,\n", 2, 1, "found the end of the text"),
        ("{[nil] = 1}", 1, 2, "nil cannot be a key"),
        ("{[0/0] = 1}", 1, 2, "NaN cannot be a key"),
        ("{[{}] = 1}", 1, 2, "a table cannot be a key"),
        ("{{'a', [true] = 'b'}}", 1, 2, "keys true and 1"),
        ("a = {[false] = 1}\na[0] = 2", 2, 2, "keys false and 0"),
        ("{1, 'ab\n'}", 1, 5, "unfinished string"),
        ("'a\\nb\\q'", 1, 6, "invalid escape sequence"),
        ('{"\\256"}', 1, 3, "decimal escape too large"),
        ("\n [==[ ]]", 2, 2, "unfinished long string"),
        ("{1 --[[ ]}", 1, 4, "unfinished long comment"),
        ("a = 1x = 2", 1, 5, "malformed number"),
        ("{1_000}", 1, 2, "malformed number"),
        ("\ufeff{'é€', €}", 1, 8, "found '€'"),
        (b"{'\xc3\xa9\xff', ?}", 1, 8, "found '?'"),
        ("#!lua\r\n{\r\n[[\r]],\n\r?", 5, 1, "found '?'"),
        ("{\n'\ud800'}", 2, 2, "utf-8 cannot encode"),
        ("\ufeff{}".encode("utf-16-le"), 1, 1, "the byte 0xff is not utf-8; give the text's encoding"),
        (b"\x1bLuaS", 1, 1, r"found '\x1b'"),
    ],
    ids=ascii,
)
def test_the_place_and_the_cause(text, line, column, problem):
    error = refusal(text)
    assert (error.chunk, error.line, error.column) == ("<data>", line, column)
    assert str(error).startswith(f"<data>:{line}:{column}: ")
    assert problem in str(error)


def test_bytes_that_are_not_in_the_named_encoding():
    assert str(refusal("{\n1,".encode("utf-16") + b"}", encoding="utf-16")).startswith("<data>:2:3: invalid utf-16")


def test_json_is_not_taken_for_a_call():
    assert str(refusal('{"a": 1}')).endswith("but found ':'")


def test_the_name_and_the_place_survive_a_pickle():
    error = pickle.loads(pickle.dumps(refusal("\n ?", name="save.lua")))
    assert (error.chunk, error.line, error.column) == ("save.lua", 2, 2)


@pytest.mark.parametrize(("opening", "closing"), [("{", "}"), ("{a = --[=[]=] ", "}"), ("(", ")"), ("do ", " end")])
def test_the_limit_on_nesting(opening, closing):
    core = "a = 1" if opening == "do " else "1"
    assert loads(opening * 200 + core + closing * 200)
    for text in (opening * 201 + core + closing * 201, opening * 100_000):
        assert "more than 200 levels" in str(refusal(text))


def test_nesting_needs_no_room_on_the_stack():
    text = "{(" * 95 + "1" + ")}" * 95
    expected = dumps(loads(text))
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(len(inspect.stack(0)) + 40)
    try:
        written = dumps(loads(text))
    finally:
        sys.setrecursionlimit(limit)
    assert written == expected == "{" * 95 + "1" + "}" * 95


@pytest.mark.parametrize(
    ("start", "unit"),
    [("{", " "), ("{", "9"), ("{0x", "f"), ("{", "a"), ('{"', "\\n"), ("{[[", "]="), ("{--[[", "--[["), ("{1", "--\n")],
)
def test_long_unfinished_text_is_refused_in_few_words(start, unit):
    """At this size a quadratic search would not end."""
    assert len(str(refusal(start + unit * 150_000))) < 150

"""The text that `dumps` gives, and what it refuses."""

import enum
import math
from collections import OrderedDict, namedtuple
from types import MappingProxyType

import numpy
import pytest

from moonlet import Lua, dumps, loads


class Level(enum.IntEnum):
    HIGH = 3


class Colour(enum.Enum):
    RED = "red"


class Metres(float):
    def __repr__(self):
        return "metres"


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"a": [1, None, 2.0], "b": True, "c": (), "d": None}, "{a = {1, nil, 2.0}, b = true, c = {}, d = nil}"),
        (
            {"end": 1, "goto": 2, "a b": 3, "é": 4, "": 5},
            '{["end"] = 1, ["goto"] = 2, ["a b"] = 3, ["é"] = 4, [""] = 5}',
        ),
        ({2.0: 1, 0.5: 2, True: 3, b"k": 4}, "{[2] = 1, [0.5] = 2, [true] = 3, k = 4}"),
        ([math.inf, -math.inf, math.nan, -0.0, -(2**63)], "{1/0, -1/0, 0/0, -1/(1/0), -0x8000000000000000}"),
        ("\x001\n\"'\\\x7f\x85é\udcff", r'''"\0001\n\"'\\\127\194\133é\255"'''),
        (bytearray(b"\xff\r"), r'"\255\r"'),
        ({Level.HIGH: Colour.RED, Colour.RED: Metres(1.5)}, '{[3] = "red", red = 1.5}'),
        ([OrderedDict(a=1), MappingProxyType({"b": 2}), namedtuple("P", "x")(3)], "{{a = 1}, {b = 2}, {3}}"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_spelling(value, text):
    assert dumps(value) == text


def test_indentation():
    shared = [1]
    assert dumps({"a": shared, "b": [shared, {}]}, indent=2) == (
        "{\n  a = {\n    1,\n  },\n  b = {\n    {\n      1,\n    },\n    {},\n  },\n}"
    )
    assert dumps([1], indent="\t") == "{\n\t1,\n}"
    with pytest.raises(ValueError, match="spaces and tabs"):
        dumps([1], indent="--")
    with pytest.raises(TypeError, match="indent must be"):
        dumps([1], indent=1.5)


def test_assignments():
    assert dumps({"a": [1], "b": "x"}, assignments=True, indent=1) == 'a = {\n 1,\n}\nb = "x"\n'
    assert loads(dumps({}, assignments=True)) == {}
    with pytest.raises(TypeError, match="from a dict, not from list"):
        dumps([1], assignments=True)
    for name in ("end", "a.b", "_ENV", 1):
        with pytest.raises(ValueError, match="cannot be the name of a global"):
            dumps({name: 1}, assignments=True)


def test_another_encoding_is_written_as_ascii():
    text = dumps("表", encoding="shift_jis")
    assert text == r'"\149\\"'
    assert loads(text, encoding="shift_jis") == "表"


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_a_state_reads_it_and_its_tables_can_be_written(version):
    lua, value = Lua(version=version), {"a": [1, 2.5, {"goto": "é\0"}], "b": -math.inf}
    assert loads(dumps([lua.eval(dumps(value))])) == [value]
    with pytest.raises(TypeError, match=r"value\['f'\]: a value of type Function"):
        dumps(lua.eval("{f = print}"))
    with pytest.raises(ValueError, match=r"value\[0\]: a table has two keys"):
        dumps([lua.eval("{1, [true] = 2}")])
    with pytest.raises(ValueError, match=r"value\['t'\]: it contains itself"):
        dumps(lua.execute("local t = {} t.t = t return t"))


@pytest.mark.parametrize(
    ("value", "kind", "problem"),
    [
        ({1}, TypeError, "a value of type set is not Lua data"),
        ({(1,): 1}, TypeError, "a key of type tuple is not Lua data"),
        (2**63, OverflowError, "int does not fit in Lua's 64-bit integers"),
        ({None: 1}, ValueError, "None cannot be the key of a Lua table"),
        ({math.nan: 1}, ValueError, "nan cannot be the key of a Lua table"),
        ({"a": 1, b"a": 2}, ValueError, "b'a' and another of its keys are the same to Lua"),
        ("\ud800", ValueError, r"utf-8 cannot encode '\ud800'"),
    ],
    ids=ascii,
)
def test_errors_give_the_path(value, kind, problem):
    with pytest.raises(kind) as caught:
        dumps({"before": [1], "units": [0, value]})
    assert str(caught.value) == f"cannot write value['units'][1]: {problem}"


def test_too_deep():
    value = []
    for _ in range(190):
        value = [value]
    with pytest.raises(ValueError, match=r"\[0\]\.\.\.: it is nested more than 190 levels"):
        dumps(value)


def test_repeated_references_cannot_make_an_endless_text(monkeypatch):
    monkeypatch.setattr("moonlet.datafiles.writing._LONGEST", 10_000_000)
    value = [1]
    for _ in range(100):
        value = [value, value]
    with pytest.raises(ValueError, match="longer than 10,000,000 characters"):
        dumps(value)


def test_the_scalars_of_numpy():
    value = {numpy.int8(1): numpy.False_, numpy.float32(2): [numpy.uint64(7), numpy.float32(0.5)]}
    assert dumps(value) == "{[1] = false, [2] = {7, 0.5}}"
    with pytest.raises(TypeError, match="type complex128 is not Lua data"):
        dumps(numpy.complex128(1))

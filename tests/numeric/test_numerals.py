import pytest
from hypothesis import given
from hypothesis import strategies as st
from lupa import lua53

from moonlet.numeric.numerals import format_number, parse_number

lua = lua53.LuaRuntime(encoding="latin-1")
real_parse = lua.eval("tonumber")
real_format = lua.eval("tostring")

PIECES = [*"0019aefxXpPE.+-_ \t\n\0\xa0\xb2\x1c", "0x", "inf", "nan", "9223372036854775807", "ffffffff", "308"]
EDGES = [
    "", " ", "-", ".", "0x", "0x.", "1e", "1e+", "0x1p", "1 2", "+-1", "- 1", "1_000", "inf", "nan", "infinity", "1\0",
    "9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809", "-0", "-0.0", "+.5",
    "0xffffffffffffffffff", "-0x1", "0x1p1024", "-0x1p99999999999999999999", "0x1p-1075", "0x.1", "0x1.", "1e999",
    "\t1\n", "\xa01", "\xb2", "0" * 5000 + "1", "9" * 5000, "0x" + "f" * 5000 + ".0", "0x1p" + "0" * 5000 + "1",
]  # fmt: skip


@pytest.mark.parametrize("text", EDGES, ids=lambda text: ascii(text[:24]))
def test_parsing_edges(text):
    assert repr(parse_number(text)) == repr(real_parse(text))


@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_parsing(text):
    assert repr(parse_number(text)) == repr(real_parse(text))


@given(st.floats() | st.integers(-(2**63), 2**63 - 1) | st.integers(-(10**16), 10**16).map(float))
def test_formatting(number):
    assert format_number(number) == real_format(number)

"""Strings that are not ASCII, in labels and in a terminal's columns."""

import pytest

from moonlet import Lua, inspect
from moonlet.inspect.text import table_lines


def label_of(string):
    return inspect.view_value(Lua(), string).text


@pytest.mark.parametrize("character", ["é", "月", "🌙", "e\u0301", "👍🏽", "🇳🇴", "❤\ufe0f", "कि"], ids=ascii)
@pytest.mark.parametrize("shift", range(8))
def test_a_long_string_is_cut_between_characters(character, shift):
    head, tail = label_of("-" * shift + character * 41 + "-" * shift).split("...")
    assert {head.replace(character, ""), tail.replace(character, "")} == {f'"{"-" * shift}"'}
    assert character in head and character in tail


@pytest.mark.parametrize("byte", [0x80, 0xE6, 0xFF])
def test_invalid_bytes_are_cut_anywhere(byte):
    end = '"' + f"\\x{byte:x}" * 20 + '"'
    assert label_of(bytes([byte]) * 60) == f"{end}...{end}"


def test_a_heap_of_accents_is_still_shortened():
    text = label_of("e" + "\u0301" * 5000)
    assert len(text) < 50 and "\\x" not in text


def test_columns_line_up_in_a_terminal():
    table = Lua(hash_seed=0).eval("{ [4] = '月光', [5] = '🌙', [6] = 'e\u0301', [7] = 'abcde' }")
    assert list(table_lines(inspect.view_table(table)))[2:7] == [
        "  node  key  value    main  next",
        '     0  4    "月光"      0',
        '     1  5    "🌙"        1',
        '     2  6    "e\u0301"         2',
        '     3  7    "abcde"     3',
    ]

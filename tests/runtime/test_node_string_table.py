"""The string table of a state with a hash seed."""

import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st
from oracle import make_state, run_in

from moonlet.runtime.tables.hashing import hash_string
from moonlet.runtime.tables.node_array import DEAD_KEY
from moonlet.runtime.tables.node_layout import NodeLayout


def contents(strings):
    return [(bucket, text) for bucket in range(strings.size) for text in strings.chain(bucket)]


@given(st.lists(st.text("abc\xff", max_size=5), max_size=300), st.integers(0, 2**32 - 1))
def test_each_string_is_once_in_the_chain_of_its_hash(texts, seed):
    strings = NodeLayout(seed).strings
    assert [strings.hash_of(text) for text in texts] == [hash_string(text, seed) for text in texts]
    for live in (texts, [*texts[::2], "newcomer"]):
        strings.sweep(live)
        assert sorted(contents(strings)) == sorted({(hash_string(text, seed) % strings.size, text) for text in live})
        assert strings.count == len(set(live))


def test_table_doubles_when_full_and_halves_when_under_a_quarter_full():
    strings, texts = NodeLayout(0).strings, [str(number) for number in range(129)]
    sizes = [(strings.hash_of(text), strings.size)[1] for text in texts]
    assert sizes == [128] * 128 + [256]
    strings.sweep(texts[:64])
    assert strings.size == 256
    strings.sweep(texts[:63])
    assert strings.size == 128


def test_long_string_is_hashed_when_first_used_and_never_interned():
    strings, short, long = NodeLayout(0).strings, "x" * 40, "x" * 41
    strings.sweep([short, long])
    assert short in strings and not strings.long_hashes
    assert strings.hash_of(long) == strings.long_hashes[long]
    assert long not in strings


def test_collection_kills_a_cleared_key_unless_an_equal_string_lives():
    state = make_state("seeded")
    table = run_in(state, "t = {} for i = 1, 2 do t['k' .. i] = nil t['k' .. i] = 1 end return t")
    run_in(state, "local one, two = 1, 2 kept = 'k' .. one t[kept], t['k' .. two] = nil collectgarbage()")
    assert set(table.hash.keys) == {"k1", DEAD_KEY}
    assert "k1" in state.strings and "k2" not in state.strings


def test_dead_strings_do_not_pile_up():
    churn = "local t = { x = 1 } for i = 1, 30000 do local _ = t['key' .. i] end"
    state = make_state("seeded")
    run_in(state, churn)
    assert state.strings.count < 15000
    state.collector.set_limit(400_000)
    run_in(state, "collectgarbage('stop') " + churn)
    assert state.strings.count < 15000


def test_default_layout_loads_none_of_this():
    check = (
        "import sys; from moonlet import Lua; Lua().execute('collectgarbage()');"
        "print([name for name in sys.modules if 'node_' in name or 'string_table' in name])"
    )
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "[]\n"

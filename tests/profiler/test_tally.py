import json

from moonlet.profiler import speedscope
from moonlet.profiler.names import Label
from moonlet.profiler.table import table_of
from moonlet.profiler.tally import Tally

MAIN, PARSE, FIND = Label("(main chunk)", "é.lua", 0), Label("parse", "é.lua", 3), Label("string.find")


def example():
    tally = Tally()
    tally.add([(FIND, None), (PARSE, 4), (PARSE, 5), (MAIN, 9)], 0.75)
    tally.add([(PARSE, 5), (PARSE, 5), (MAIN, 9)], 0.25)
    return tally


def test_table():
    assert table_of(example()).split("\n") == [
        "1.000 s in Lua, 2 samples",
        "",
        "            self            total  function      defined at",
        "   0.750s  75.0%    0.750s  75.0%  string.find",
        "   0.250s  25.0%    1.000s 100.0%  parse         é.lua:3",
        "   0.000s   0.0%    1.000s 100.0%  (main chunk)  é.lua",
        "",
        "            self            total  line     in function",
        "   0.750s  75.0%    0.750s  75.0%  é.lua:4  parse",
        "   0.250s  25.0%    1.000s 100.0%  é.lua:5  parse",
        "   0.000s   0.0%    1.000s 100.0%  é.lua:9  (main chunk)",
    ]
    assert table_of(Tally()).startswith("No samples")


def test_speedscope(tmp_path):
    speedscope.save(example(), tmp_path / "profile.json")
    document = json.loads((tmp_path / "profile.json").read_bytes())
    assert document["shared"]["frames"] == [
        {"name": "(main chunk)", "file": "é.lua"},
        {"name": "parse", "file": "é.lua", "line": 3},
        {"name": "string.find"},
    ]
    (profile,) = document["profiles"]
    assert (profile["samples"], profile["weights"], profile["endValue"]) == ([[0, 1, 2], [0, 1]], [0.75, 0.25], 1)


def test_memory_has_a_bound_and_no_time_is_lost(monkeypatch):
    for name, most in (("_MOST_FUNCTIONS", 30), ("_MOST_LINES", 40), ("_MOST_CALLS_IN_STACKS", 20)):
        monkeypatch.setattr(f"moonlet.profiler.tally.{name}", most)
    tally = Tally()
    for number in range(1000):
        tally.add([(Label("f", f"chunk {number}", 1), 1), (MAIN, number)], 1)
    assert (len(tally.functions()), len(tally.lines())) == (31, 40)
    assert len(tally.stacks) <= 10 + 31
    assert sum(row.self_seconds for row in tally.functions()) == sum(tally.stacks.values()) == 1000
    assert "and 11 more" in table_of(tally)

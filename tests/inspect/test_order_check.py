"""`check_order`, which runs a script under several seeds."""

import pytest

from moonlet.inspect import InspectionError, check_order, order

FRUIT = "local t = { apples = 1, pears = 2, plums = 3, figs = 4 }\n"


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(source, *arguments, **options):
        (tmp_path / "s.lua").write_text(source)
        return check_order("s.lua", arguments, **options)

    return check


def sites(report):
    return [(site.file, site.line) for site in report.sites]


def test_order_that_never_reaches_the_output_passes(check):
    report = check(FRUIT + "local n = 0 for _, v in pairs(t) do n = n + v end print(n) os.exit(3)", runs=3)
    assert (report.difference, len(set(report.seeds)), report.exit_status) == (None, 3, 3)


def test_only_sites_whose_order_changed_are_named(check, tmp_path):
    (tmp_path / "helper.lua").write_text("return function(t)\n  return (next(t))\nend")
    report = check(
        FRUIT
        + """print("start")
        for name, n in pairs(t) do
          for k in pairs { 1, 2, [n * 100] = 3, [n * 100 + 0.5] = 4 } do io.write(name, k, " ") end
        end
        for n = 1, 20 do print(require("helper") { ["a" .. n] = 1, ["b" .. n * n] = 2 }) end"""
    )
    assert sites(report) == [("s.lua", 3), ("./helper.lua", 2)]
    assert (report.difference.where, report.difference.line, report.is_repeatable) == ("stdout", 2, True)
    one, other = report.sites[0].orders
    assert one != other and sorted(one) == sorted(other)


def test_tables_as_keys_are_caught(check):
    report = check("local t = {} for i = 1, 9 do t[{}] = i end\nfor _, i in pairs(t) do print(i) end")
    assert report.is_repeatable and sites(report) == [("s.lua", 2)]


@pytest.mark.parametrize(("use", "where"), [("error((next(t)))", "stderr"), ("os.exit(t[next(t)])", "exit status")])
def test_errors_and_exit_status_are_output_too(check, use, where):
    report = check(FRUIT + use)
    assert report.difference.where == where and sites(report) == [("s.lua", 2)]


def test_output_that_changes_by_itself_is_not_blamed_on_the_seed(check):
    report = check("local f = io.open('count', 'a') f:write('x') print(f:seek('end'))")
    assert not report.is_repeatable and report.seeds[0] == report.seeds[1] and not report.sites


def test_arguments_and_input_reach_every_run_and_the_commands(check, tmp_path):
    (tmp_path / "my input").write_text("\x1b[2J")
    report = check(FRUIT + "print(io.read('a') .. ('.'):rep(200) .. ... .. next(t))", "$(a); 'b'", stdin="my input")
    assert all(text.startswith("...") and "$(a); 'b'" in text for text in report.difference.texts)
    assert report.commands[0] == f"moonlet --hash-seed {report.seeds[0]} s.lua '$(a); '\"'\"'b'\"'\"'' < 'my input'"


def test_script_that_does_not_load_is_an_error(check):
    with pytest.raises(InspectionError, match=r"s\.lua:1: unexpected symbol"):
        check("= 1")
    with pytest.raises(InspectionError, match=r"cannot open missing\.lua"):
        check_order("missing.lua")


@pytest.mark.parametrize("padding", range(3))
def test_an_excerpt_is_cut_between_characters(padding):
    lines = [("表" * 100 + "x" * padding + middle + "表" * 100).encode() for middle in "ab"]
    for excerpt in order._excerpts(lines):
        assert excerpt.startswith("...表") and excerpt.endswith("表...")

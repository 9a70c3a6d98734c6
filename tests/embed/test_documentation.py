import doctest
import runpy
from pathlib import Path

import pytest

import moonlet

ROOT = Path(__file__).parents[2]


def run_example(name, capsys):
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    output, errors = capsys.readouterr()
    assert errors == ""
    return output.splitlines()


@pytest.mark.parametrize("page", ["embedding.md", "mods.md", "rules.md", "tasks.md", "tools.md"])
def test_a_pages_examples_run(page, clock, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(f"docs/{page}", module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_reference_lists_the_whole_public_surface():
    reference = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    classes = [getattr(moonlet, name) for name in moonlet._PUBLIC if name[0].isupper()]
    inherited = {"popitem", "setdefault"}
    members = {name for each in classes for name in vars(each) if not name.startswith("_")} - inherited
    assert [name for name in (*moonlet._PUBLIC, *members) if name not in reference] == []


def test_the_rules_service(capsys, clock):
    assert run_example("rules_service.py", capsys) == [
        "slip:1: 'then' expected near '!'",
        "if order.total != 0 then return {percent = 1} end",
        "               ^ write '~=' for 'not equal'; Lua has no '!='",
        "bulk: Discount(percent=5, reasons=['12 items'])",
        "nothing: Discount(percent=0, reasons=[])",
        "typo failed: typo:1: attempt to index a nil value (global 'ordr') (did you mean 'order'?)",
        'wordy gave no discount: percent: integer expected, got string "ten"',
        "endless failed: limit exceeded: steps",
    ]


def test_the_tool_calling_script(capsys, clock):
    *definitions, weather, mistake = run_example("tool_calling.py", capsys)
    assert {"---The weather now.", "function weather(city, unit) end"} < set(definitions)
    assert weather == "Oslo 4°C; Tromsø -3°C; Bergen 6°C"
    assert mistake.startswith("false\tbad argument #2 to 'weather' (unit: ")


def test_the_mod_loader(capsys, clock):
    assert run_example("mod_loader.py", capsys) == [
        "prankster failed in line 6: 'io' is not available in this sandbox",
        '{name = "knight", health = 15, items = {"SWORD", "dleihs"}}',
    ]

import doctest
import runpy
from pathlib import Path

import moonlet

ROOT = Path(__file__).parents[2]
GUIDE = ROOT / "docs" / "embedding.md"


def run_example(name, capsys):
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    output, errors = capsys.readouterr()
    assert errors == ""
    return output.splitlines()


def test_the_guides_examples_run(clock):
    failed, attempted = doctest.testfile(str(GUIDE), module_relative=False, encoding="utf-8")
    assert attempted and not failed


def test_the_guide_lists_the_whole_public_surface():
    reference = GUIDE.read_text(encoding="utf-8").partition("## Reference")[2]
    classes = [getattr(moonlet, name) for name in moonlet.__all__ if name[0].isupper()]
    inherited = {"popitem", "setdefault"}
    members = {name for each in classes for name in vars(each) if not name.startswith("_")} - inherited
    assert [name for name in (*moonlet._PUBLIC, *members) if name not in reference] == []


def test_the_rules_engine(capsys, clock):
    assert run_example("rules_engine.py", capsys) == [
        "bulk.lua: 5% off for 12 items",
        "loyalty.lua: 3% off for 3 years with us",
        "typo.lua: failed with typo.lua:1: attempt to perform arithmetic on a nil value (field 'totl')",
        "endless.lua: stopped by the limit on steps",
    ]


def test_the_async_tools(capsys, clock):
    assert run_example("async_tools.py", capsys) == [
        "Oslo 4°C; Tromsø -3°C",
        "Lima 22°C; LookupError: no station in Cusco",
    ]

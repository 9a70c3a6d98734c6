"""Moonlet is not on PyPI, so whatever has that name there is a stranger's package. Nothing may lead to it."""

import re
from importlib.metadata import requires
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PLACES = ("*.md", "*.toml", ".ci/*", "docs/**/*.md", "examples/*.*", "benchmarks/**/*.py", "src/**/*.py")
BY_NAME = re.compile(r"""\b(?:pip[3x]?\s+install|(?:uv|poetry)\s+add)\s+(?:-\S+\s+)*\\?["']?moonlet(?![\w/-])""", re.I)


@pytest.mark.parametrize("words", ["moonlet", "'moonlet[crypto]'", '-U "Moonlet[repl]"', "\nmoonlet==0.1"])
def test_an_install_by_name_is_recognised(words):
    assert BY_NAME.search(f"pip install {words}")


def test_nothing_says_to_install_by_name():
    paths = [path for place in PLACES for path in ROOT.glob(place) if path.is_file()]
    assert ROOT / "README.md" in paths
    assert [path for path in paths if BY_NAME.search(path.read_text("utf-8"))] == []


def test_no_extra_asks_an_index_for_moonlet():
    """Extras in pyproject.toml name each other as `moonlet[...]`, and the build must write those out."""
    requirements = requires("moonlet")
    assert "cryptography>=42; extra == 'dev'" in requirements
    assert [each for each in requirements if each.lower().startswith("moonlet")] == []

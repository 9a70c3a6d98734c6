"""The inspector's output in the docs is its real output. Run this file as a script to bring it up to date.

A `lua` block that starts with a comment naming a file is that file. A `console` block is one command.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

DOCS = Path(__file__).parents[2] / "docs"
PAGES = [path for path in sorted(DOCS.glob("*.md")) if "```console" in path.read_text("utf-8")]


def with_real_output(page):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LUA_")}
    with TemporaryDirectory() as directory:
        for source, name in re.findall(r"```lua\n(-- (\w+\.lua)\n.*?)```", page, re.DOTALL):
            Path(directory, name).write_text(source, "utf-8")

        def rerun(block):
            command = [sys.executable, "-m", "moonlet.cli.inspect", *shlex.split(block[2])]
            done = subprocess.run(command, cwd=directory, env=environment, capture_output=True, encoding="utf-8")
            assert (done.returncode, done.stderr) == (1 if "To reproduce:" in done.stdout else 0, "")
            return f"{block[1]}{done.stdout}```"

        page, count = re.subn(r"(```console\n\$ moonlet-inspect ([^\n]*)\n).*?```", rerun, page, flags=re.DOTALL)
    assert count == page.count("```console")
    return page


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_output_is_current(path):
    page = path.read_text("utf-8")
    assert with_real_output(page) == page


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(path):
    targets = re.findall(r"\]\(([\w./-]+)", path.read_text("utf-8"))
    assert targets and [target for target in targets if not (DOCS / target).exists()] == []


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_real_output(path.read_text("utf-8")), "utf-8")

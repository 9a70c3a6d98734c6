"""The README's picture shows the page that its command writes. Run this file as a script to take it again."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")


def write_page(directory):
    """Runs the README's command, and gives the page and the step that the README says to open."""
    (arguments,) = re.findall(r"```sh\nmoonlet-inspect (.*?)\n```", README, re.DOTALL)
    command = [sys.executable, "-m", "moonlet.cli.inspect", *shlex.split(arguments)]
    subprocess.run(command, cwd=directory, capture_output=True, check=True)
    ((name, number),) = re.findall(r"`(\w+\.html)#(\d+)`", README)
    return Path(directory, name), int(number)


def test_the_command_has_a_rehash_and_the_eviction_in_the_picture(tmp_path):
    page, number = write_page(tmp_path)
    steps = json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text("utf-8"))[1])["steps"]
    assert "rehash" in [step["kind"] for step in steps]
    assert steps[number - 1]["kind"] == "eviction"
    assert f"![{steps[number - 1]['sentence']}](docs/images/table-steps.png)" in README


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "tests"))
    from chromium import Chromium

    with TemporaryDirectory() as directory, Chromium() as browser:
        page, number = write_page(directory)
        browser.open(page, f"#{number}")
        browser.save_screenshot(ROOT / "docs" / "images" / "table-steps.png")

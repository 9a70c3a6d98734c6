"""A recording as one self-contained web page."""

from __future__ import annotations

import json
from dataclasses import asdict
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moonlet.inspect.recording import Recording


def steps_page(recording: Recording) -> str:
    """The page's script reads the recording as JSON, and puts it on the page only as text."""
    html, style, script = (
        files(__package__).joinpath(f"page.{suffix}").read_text("utf-8") for suffix in ("html", "css", "js")
    )
    # Without a `<`, nothing in the data can end its element.
    data = json.dumps(asdict(recording), separators=(",", ":")).replace("<", "\\u003c")
    return Template(html).substitute(style=style, script=script, recording=data)

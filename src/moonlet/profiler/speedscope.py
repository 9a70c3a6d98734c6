"""A tally in the file format of speedscope, a viewer of flame graphs."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from moonlet.profiler.names import Label
    from moonlet.profiler.tally import Tally


def save(tally: Tally, path: str | PathLike[str]) -> None:
    """Equal stacks are one sample, so the file has no order in time."""
    stacks = tally.stacks.copy()
    numbers: dict[Label, int] = {}
    profile = {
        "type": "sampled",
        "name": "Lua",
        "unit": "seconds",
        "startValue": 0,
        "endValue": sum(stacks.values()),
        "samples": [[numbers.setdefault(label, len(numbers)) for label in stack] for stack in stacks],
        "weights": list(stacks.values()),
    }
    document = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "exporter": "moonlet",
        "shared": {"frames": [_frame(label) for label in numbers]},
        "profiles": [profile],
    }
    with open(path, "w", encoding="ascii") as file:
        json.dump(document, file)


def _frame(label: Label) -> dict[str, object]:
    fields = {"name": label.name, "file": label.chunk, "line": label.line}
    return {key: value for key, value in fields.items() if value}

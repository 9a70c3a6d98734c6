"""States whose code goes native after two runs, and ways to see that it has."""

import re

from moonlet import Lua
from moonlet.jit.grades import PLAIN
from moonlet.jit.tiering import Jit


def eager(grade=PLAIN, **options):
    lua = Lua(jit="native", cache=False, **options)
    state = state_of(lua)
    state.jit = Jit(state, 2, checks_graphs=True, first_grade=grade)
    return lua


def state_of(lua):
    return lua._host.state


def section(report, title):
    """The lines under one heading of a report."""
    found = re.search(rf"^{title}:\n((?:  .*\n)*)", report, re.M)
    return [line.strip() for line in found[1].splitlines()] if found else []


def native_code(lua):
    return section(state_of(lua).jit.report(), "compiled to machine code")

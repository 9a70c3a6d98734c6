"""Every program under programs/ prints what real Lua prints, in every mode."""

from pathlib import Path

import pytest
from oracle import MODES, assert_same_as_lua, run_lua

PROGRAMS = Path(__file__).parent / "programs"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("path", sorted(PROGRAMS.rglob("*.lua")), ids=lambda path: str(path.relative_to(PROGRAMS)))
def test_program_prints_what_lua_prints(path, mode):
    source = path.read_bytes()
    assert not run_lua(source).rpartition(b"\n")[2].startswith(b"error: "), "the program does not reach its end"
    assert_same_as_lua(source, [mode])

"""Every program under programs/ prints what real Lua prints, in every mode.

Those under lua51/ and lua54/ are for that version, those under every_version/ for all three, and the rest for 5.3.
"""

from pathlib import Path

import pytest
from oracle import assert_same_as_lua, modes_of, run_lua

from moonlet.dialects import VERSIONS

PROGRAMS = Path(__file__).parent / "programs"
VERSIONS_BY_FOLDER = {"lua51": ["5.1"], "lua54": ["5.4"], "every_version": VERSIONS}
RUNS = [
    pytest.param(str(path), version, mode, marks=[pytest.mark.native] * mode.startswith("native"))
    for path in sorted(each.relative_to(PROGRAMS) for each in PROGRAMS.rglob("*.lua"))
    for version in VERSIONS_BY_FOLDER.get(path.parts[0], ["5.3"])
    for mode in (*modes_of(version), "native", "native-failing", "native-mixed")
]


@pytest.mark.parametrize(("path", "version", "mode"), RUNS)
def test_program_prints_what_lua_prints(path, version, mode):
    source = (PROGRAMS / path).read_bytes()
    last_line = run_lua(source, version).rpartition(b"\n")[2]
    assert not last_line.startswith(b"error: "), "the program does not reach its end"
    assert_same_as_lua(source, [mode], version)

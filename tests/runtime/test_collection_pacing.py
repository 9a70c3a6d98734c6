import os

import pytest

from moonlet import Limits, Lua


def test_objects_that_wait_for_their_finalizers_do_not_put_off_the_next_collection():
    most_open = Lua().execute("""
        local open, most, Handle = 0, 0, {}
        function Handle.__gc() open = open - 1 end
        for _ = 1, 50000 do
          open = open + 1
          most = math.max(most, open)
          setmetatable({}, Handle)
        end
        return most
    """)
    assert most_open < 5000


def test_a_few_files_that_are_only_read_start_no_collections():
    with Lua(trusted=True) as lua:
        lua.execute("kept = io.open(...) for _ = 1, 100 do io.open(...):close() end", __file__)
        assert not lua._host.state.memory.is_counting


@pytest.mark.parametrize("jit", ["off", "always"])
def test_abandoned_files_are_closed_before_descriptors_run_out(jit):
    before = len(os.listdir("/dev/fd"))
    with Lua(trusted=True, jit=jit) as lua:
        lua.execute("for _ = 1, 900 do assert(io.open(...)) end", __file__)
        assert len(os.listdir("/dev/fd")) < before + 450


@pytest.mark.parametrize("jit", ["off", "always"])
def test_an_abandoned_file_is_written_by_a_collection(jit, tmp_path):
    source = """
        local reader = io.open(..., "w"):write("text") and io.open(...)
        repeat local garbage = {} until reader:seek("end") == 4
    """
    with Lua(trusted=True, jit=jit, limits=Limits(steps=1_000_000)) as lua:
        lua.execute(source, str(tmp_path / "file"))
        assert (tmp_path / "file").read_text() == "text"

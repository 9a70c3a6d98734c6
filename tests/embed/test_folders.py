import os

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError


@pytest.fixture(params=["5.1", "5.3", "5.4"])
def lua(request):
    return Lua(version=request.param)


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "mod"
    (folder / "units").mkdir(parents=True)
    (folder / "main.lua").write_text("return (...) .. ' ' .. require('units') .. ' ' .. require('units.tank')")
    (folder / "units" / "init.lua").write_text("return 'all'")
    (folder / "units" / "tank.lua").write_text("return owner or 'tank'")
    (tmp_path / "secret.lua").write_text("return 'secret'")
    (tmp_path / "mod2").mkdir()
    (tmp_path / "mod2" / "secret.lua").write_text("return 'secret'")
    return folder


def require(lua, name, env=None):
    return lua.eval("(require(...))", name, env=env)


def test_require_reads_under_the_folder(lua, folder):
    lua.add_path(folder)
    assert (require(lua, "main"), require(lua, "units/tank")) == ("main all tank", "tank")


def test_a_folder_can_be_for_one_party(lua, folder):
    mine, other = lua.environment({"owner": "me"}), lua.environment()
    lua.add_path(str(folder), env=mine)
    assert require(lua, "main", mine) == "main all me"
    for env in (other, None):
        with pytest.raises(LuaError, match="module 'main' not found"):
            require(lua, "main", env)


def test_a_partys_own_folder_comes_before_those_for_all(lua, folder, tmp_path):
    (folder / "secret.lua").write_text("return 'own'")
    mine, other = lua.environment(), lua.environment()
    lua.add_path(tmp_path)
    lua.add_path(folder, env=mine)
    assert [require(lua, "secret", env) for env in (mine, other, None)] == ["own", "secret", "secret"]


def test_no_name_and_no_link_leads_out(lua, folder, tmp_path):
    (folder / "file.lua").symlink_to(tmp_path / "secret.lua")
    (folder / "up").symlink_to("..")
    (folder / "sibling").symlink_to(tmp_path / "mod2")
    (folder / "loop.lua").symlink_to("loop.lua")
    (folder / "directory.lua").mkdir()
    os.mkfifo(folder / "pipe.lua")
    lua.add_path(folder)
    lua.execute("package.path = ...", f"{tmp_path}/?.lua")
    names = ["../secret", "...secret", "units/../../secret", f"{tmp_path}/secret", "..\\secret", "../secret.lua\0"]
    for name in [
        *names,
        "file",
        "up.secret",
        "sibling.secret",
        "loop",
        "directory",
        "pipe",
        "",
        "x" * 300,
        "x." * 9000,
    ]:
        with pytest.raises(LuaError, match="not found") as caught:
            require(lua, name)
        assert str(folder) not in str(caught.value)


def test_a_link_within_the_folder_is_followed(lua, folder, tmp_path):
    (folder / "alias.lua").symlink_to("units/tank.lua")
    (tmp_path / "linked").symlink_to(folder)
    lua.add_path(tmp_path / "linked")
    assert require(lua, "alias") == "tank"


def test_a_relative_folder_stays_where_it_was(lua, folder, monkeypatch):
    monkeypatch.chdir(folder)
    lua.add_path("units")
    monkeypatch.chdir(folder.parent)
    assert require(lua, "tank") == "tank"


def test_files_load_as_people_save_them(folder):
    (folder / "café.lua").write_bytes(b"\xef\xbb\xbf#!/usr/bin/lua\r\nreturn '\xe9' .. [[a\r\nb]]\r\n")
    lua = Lua(encoding=None)
    lua.add_path(folder)
    assert require(lua, "café") == b"\xe9a\nb"


def test_only_source_is_read(lua, folder):
    trusted = Lua(version=lua.version, trusted=True, encoding=None)
    (folder / "binary.lua").write_bytes(trusted.eval("string.dump(function() end)"))
    for state in (lua, trusted):
        state.add_path(folder)
        with pytest.raises(LuaError, match="binary"):
            require(state, "binary")


def test_errors_name_the_file(lua, folder, monkeypatch):
    (folder / "broken.lua").write_text("\nx = = 1")
    (folder / "failing.lua").write_text("\n\nerror('no')")
    monkeypatch.chdir(folder.parent)
    lua.add_path("mod")
    with pytest.raises(LuaError, match=r"error loading module 'broken' from file 'mod/broken.lua':\s+mod/broken.lua:2"):
        require(lua, "broken")
    with pytest.raises(LuaError, match=r"^mod/failing.lua:3: no"):
        require(lua, "failing")


def test_a_file_is_paid_for_before_it_is_read(lua, folder):
    with open(folder / "huge.lua", "wb") as file:
        file.truncate(1 << 40)
    lua.add_path(folder)
    lua.limits = Limits(memory=1 << 20)
    with pytest.raises(LimitExceeded):
        require(lua, "huge")


def test_a_folder_must_exist(folder):
    with pytest.raises(FileNotFoundError):
        Lua().add_path(folder / "absent")
    with pytest.raises(NotADirectoryError):
        Lua().add_path(folder / "main.lua")

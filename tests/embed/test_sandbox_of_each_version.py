"""What docs/sandbox.md says of 5.1 and 5.4."""

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError


class Account:
    pass


@pytest.fixture
def lua():
    return Lua(version="5.1")


def test_what_a_lua51_sandbox_has(lua):
    assert all(lua.eval(name) for name in ("getfenv", "setfenv", "module", "newproxy", "loadstring", "package.seeall"))
    assert not any(lua.eval(name) for name in ("io", "debug", "dofile", "loadfile", "utf8", "bit", "package.loadlib"))
    assert lua.eval("(pcall(require, 'bit'))") is False
    assert Lua(version="5.1", modules=["bit"]).eval("bit.band(6, 3), require('bit') == bit") == (2, True)


def test_loadstring_takes_only_text(lua):
    function, message = lua.eval("loadstring(string.dump(function() end))")
    assert function is None and "binary chunk" in message


def test_seeall_leaves_a_protected_metatable_alone(lua):
    lua.execute("guarded = setmetatable({}, {__metatable = false})")
    for source in ("package.seeall(guarded)", "module('guarded', package.seeall)"):
        with pytest.raises(LuaError, match="cannot change a protected metatable"):
            lua.execute(source)
    assert lua.eval("guarded.print") is None


def test_newproxy_shares_only_its_own_metatables(lua):
    lua.expose(Account)
    assert lua.execute("local a = newproxy(true) return getmetatable(newproxy(a)) == getmetatable(a)")
    for model in (Account(), "text", lua.eval("setmetatable({}, {})")):
        with pytest.raises(LuaError, match="boolean or proxy expected"):
            lua.globals["newproxy"](model)


def test_setfenv_cannot_change_a_native_function(lua):
    for function in (lua.globals["print"], divmod):
        with pytest.raises(LuaError, match="cannot change environment"):
            lua.globals["setfenv"](function, {})


@pytest.mark.parametrize(
    ("given", "source"),
    [
        ("getfenv", "return getfenv(0).secret"),
        ("loadstring", "return loadstring('return secret')()"),
        ("load", "local s = 'return secret' return load(function() local r = s s = nil return r end)()"),
        ("module", "module('_G') return secret"),
        ("require", "return require('_G').secret"),
        ("package", "local t = {} package.seeall(t) return t.secret"),
    ],
)
def test_these_lead_from_a_restricted_environment_to_the_globals(lua, given, source):
    lua.globals["secret"] = 42
    assert lua.globals["setfenv"](lua.load(source), {given: lua.globals[given]})() == 42


def test_setfenv_reaches_the_callers_of_a_restricted_script(lua):
    script = lua.globals["setfenv"](lua.load("setfenv(2, {name = 'forged'})"), {"setfenv": lua.globals["setfenv"]})
    assert lua.execute("name = 'real'; (...)() return name", script) == "forged"


@pytest.mark.parametrize(("trusted", "written"), [(False, ""), (True, "Lua warning: careful\n")])
def test_only_a_trusted_state_shows_warnings(capfd, trusted, written):
    Lua(version="5.4", trusted=trusted).execute("warn('@on') warn('care', 'ful')")
    assert capfd.readouterr() == ("", written)


def test_a_warning_is_paid_for_though_it_is_dropped():
    lua = Lua(version="5.4", limits=Limits(steps=1000))
    lua.execute("warn('@on') warn(...)", "short")
    lua.limits = Limits()
    lua.globals["long"] = "x" * 100_000
    lua.limits = Limits(steps=1000)
    with pytest.raises(LimitExceeded):
        lua.execute("warn(long)")

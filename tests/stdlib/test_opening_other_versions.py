"""What the libraries of 5.1 and 5.4 do that a comparison of printed text cannot show: output, sandboxes and paths."""

import io

import pytest

from moonlet import LimitExceeded, Limits, Lua, LuaError
from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.runtime.signals import Exit
from moonlet.runtime.values import FALSE, TRUE
from moonlet.stdlib import open_libraries
from moonlet.stdlib.loading import compile_chunk


def opened(version, **options):
    state = new_state(dialect=dialect_of(version))
    open_libraries(state, **options)
    return state


def run(state, source, *arguments):
    return state.engine.enter(state, compile_chunk(state, source, "=test"), arguments)


def printed(version, source):
    sink = io.StringIO()
    run(opened(version, stdout=sink), source)
    return sink.getvalue()


def warnings_of(source):
    sink = io.StringIO()
    run(opened("5.4", stderr=sink), source)
    return [line.removeprefix("Lua warning: ") for line in sink.getvalue().splitlines()]


@pytest.mark.parametrize(("version", "expected"), [("5.1", "<1>\n"), ("5.4", "1\n")])
def test_print_and_the_global_tostring(version, expected):
    assert printed(version, "function tostring(v) return '<' .. v .. '>' end print(1)") == expected


def test_print_of_51_uses_the_tostring_of_the_thread():
    assert printed("5.1", "setfenv(0, {tostring = function() return 'own' end}) print(1)") == "own\n"


@pytest.mark.parametrize(("version", "expected"), [("5.1", "a\tc\na\td\n"), ("5.4", "a\0b\tc\na\0b\td\n")])
def test_print_and_zero_bytes(version, expected):
    source = r"print('a\0b', 'c') print('a\0b', setmetatable({}, {__tostring = function() return 'd' end}))"
    assert printed(version, source) == expected


def test_only_a_whole_message_controls_warnings():
    source = r"""
        warn("before") warn("@on", "x") warn("still off")
        warn("@on") warn("a", 1, "b\0c", "d") warn("@other") warn("@off", "!") warn("@offer") warn("on")
        warn("@off") warn("after")
    """
    assert warnings_of(source) == ["a1bd", "@off!", "on"]


@pytest.mark.parametrize(
    ("finalizer", "cause"),
    [
        ("function() error('failed') end", "test:1: failed"),
        ("function() error(12) end", "error object is not a string"),
        ("true", "attempt to call a boolean value (metamethod '__gc')"),
    ],
)
def test_error_in_a_finalizer_is_a_warning(finalizer, cause):
    source = f"warn('@on') setmetatable({{}}, {{__gc = {finalizer}}}) collectgarbage()"
    assert warnings_of(source) == [f"error in __gc ({cause})"]


@pytest.mark.parametrize(("trusted", "expected"), [(True, "Lua warning: text\n"), (False, "")])
def test_only_a_trusted_state_warns_on_the_stderr_of_the_host(trusted, expected, capsys):
    run(opened("5.4", trusted=trusted), "warn('@on') warn('text')")
    assert capsys.readouterr().err == expected


def test_warnings_are_charged():
    lua = Lua(version="5.4", limits=Limits(steps=5000))
    source = "local text = ('x'):rep(...) warn('@on') for i = 1, 100 do warn(text) end"
    lua.execute(source, 10)
    with pytest.raises(LimitExceeded):
        lua.execute(source, 10_000)


@pytest.mark.parametrize(
    ("version", "variable", "value", "expected"),
    [
        ("5.1", "LUA_PATH", "a;;b;;c", "a;{0};b;{0};c"),
        ("5.1", "LUA_PATH_5_1", "a", "{0}"),
        ("5.4", "LUA_PATH", "a;;b;;c", "a;{0};b;;c"),
        ("5.4", "LUA_PATH_5_4", ";;", "{0}"),
        ("5.4", "LUA_PATH_5_3", "a", "{0}"),
    ],
)
def test_path_from_the_environment(version, variable, value, expected, monkeypatch):
    for name in ("LUA_PATH", "LUA_PATH_5_4"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, value)
    default = run(opened(version, use_environment=False), "return package.path")
    assert f"/lua/{version}/" in default
    assert run(opened(version), "return package.path") == expected.format(default)


def test_commands_of_51_give_what_c_gives():
    source = "return os.execute(), os.execute('exit 3'), os.execute('kill -9 $$'), io.popen('exit 3', 're'):close()"
    assert run(opened("5.1"), source) == (1, 3 << 8, 9, TRUE)
    assert run(opened("5.1"), "return io.popen('true', 'rw')") == (None, "true: Invalid argument", 22)


def test_exit_of_51_never_closes_the_state():
    with pytest.raises(Exit) as caught:
        run(opened("5.1"), "os.exit(3.5, true)")
    assert (caught.value.status, caught.value.close) == (3, False)


def test_trusted_state_finds_bit_only_when_asked():
    source = """
        local before = bit or package.loaded.bit or package.preload.bit or false
        return before, require("bit").bxor(5, 1), bit == package.loaded.bit
    """
    assert run(opened("5.1"), source) == (FALSE, 4, TRUE)


def test_lua_file_comes_before_bit(tmp_path):
    (tmp_path / "bit.lua").write_text("return 'own'")
    assert run(opened("5.1"), "package.path = ... return require('bit')", f"{tmp_path}/?.lua") == "own"


def test_sandbox_has_bit_only_if_given():
    assert run(opened("5.1", trusted=False), "return (pcall(require, 'bit'))") is FALSE
    assert run(opened("5.1", trusted=False, modules=["bit"]), "return require('bit') == bit, bit.bor(1, 2)") == (
        TRUE,
        3,
    )


class Resource:
    pass


def test_host_object_without_a_finalizer_leaves_the_collector_of_51_idle():
    lua = Lua(version="5.1")
    lua.expose(Resource)
    lua.execute("return ...", Resource())
    assert not lua._host.state.memory.is_counting


def test_host_object_is_finalized_in_51_each_time_that_it_is_passed_in():
    lua, resource, finalized = Lua(version="5.1"), Resource(), []
    lua.expose(Resource, metamethods={"__gc": lambda _: finalized.append(1)})
    for _ in range(2):
        lua.execute("local held = ...", resource)
        lua.execute("collectgarbage()")
    assert len(finalized) == 2


class TestSandboxOf51:
    @pytest.mark.parametrize(
        "attempt", ["loadstring(chunk)", "load(function() local piece = chunk chunk = nil return piece end)"]
    )
    def test_refuses_binary_chunks(self, attempt):
        function, message = Lua(version="5.1").execute(f"local chunk = string.dump(function() end) return {attempt}")
        assert function is None
        assert message.startswith("attempt to load a binary chunk")

    def test_environments_hold_nothing_more(self):
        source = """
            module("io", package.seeall)
            return getfenv(0) == _G and getfenv(require) == _G and getfenv(string.rep) == _G,
                (open or dofile or loadfile or debug or package.loadlib or package.loaders[2] or os.execute) == nil
        """
        assert Lua(version="5.1").execute(source) == (True, True)

    def test_environment_of_a_native_cannot_be_set(self):
        lua = Lua(version="5.1")
        lua.globals["callback"] = lambda: 1
        for name in ("print", "callback"):
            with pytest.raises(LuaError, match="cannot change environment"):
                lua.execute(f"setfenv({name}, {{}})")

    def test_environment_is_not_shared_through_the_code_cache(self):
        source = "local function f() return x end if ... then setfenv(f, {x = 1}) setfenv(1, {}) end return f()"
        assert [Lua(version="5.1", jit="always").execute(source, flag) for flag in (True, False) * 2] == [1, None] * 2

    def test_proxy_cannot_take_the_metatable_of_a_host_object(self):
        lua = Lua(version="5.1")
        with pytest.raises(LuaError, match="boolean or proxy expected"):
            lua.execute("newproxy(true) newproxy(...)", object())

    def test_protected_metatable_stays_as_it_is(self):
        lua = Lua(version="5.1")
        lua.execute("settings = setmetatable({}, {__index = {limit = 1}, __metatable = false})")
        for attempt in ("package.seeall(settings)", "module('settings', package.seeall)"):
            with pytest.raises(LuaError, match="cannot change a protected metatable"):
                lua.execute(attempt)
        assert lua.eval("settings.limit") == 1

    def test_finalizer_runs_under_the_limits(self):
        source = "kept = newproxy(true) getmetatable(kept).__gc = function() while true do end end"
        lua = Lua(version="5.1", limits=Limits(steps=10_000))
        with pytest.raises(LimitExceeded):
            lua.execute(source + " kept = nil collectgarbage()")
        lua.execute(source)
        with pytest.raises(LimitExceeded):
            lua.close()

    @pytest.mark.parametrize("step", ["kept[i] = newproxy(true)", "module('m' .. i)"])
    def test_what_is_made_counts_as_memory(self, step):
        lua = Lua(version="5.1", limits=Limits(memory=1 << 19))
        source = f"local kept, newproxy, module = {{}}, newproxy, module for i = 1, ... do {step} end"
        lua.execute(source, 10)
        with pytest.raises(LimitExceeded):
            lua.execute(source, 10_000)

    def test_dead_proxies_are_freed(self):
        lua = Lua(version="5.1", limits=Limits(memory=1 << 19))
        source = """
            local count = 0
            for i = 1, 5000 do
                local proxy = newproxy(true)
                getmetatable(proxy).__gc = function() count = count + 1 end
            end
            collectgarbage()
            return count
        """
        assert lua.execute(source) == 5000

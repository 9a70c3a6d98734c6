"""Whatever its class does, a callback's exception comes back as itself."""

import asyncio
import dataclasses

import pytest

from moonlet import Lua, LuaError
from moonlet.lupa import LuaRuntime


def refuse(*_):
    raise AssertionError("the exception's own method was called")


@dataclasses.dataclass(frozen=True)
class Frozen(Exception):
    code: int = 403


@dataclasses.dataclass(frozen=True)
class FrozenInterrupt(BaseException):
    code: int = 403


@dataclasses.dataclass(frozen=True)
class FrozenLuaError(LuaError):
    code: int = 403


class Uninitialised(LuaError):
    def __init__(self):
        pass


class Slotted(Exception):
    __slots__ = ("code",)


class Forwarding(Exception):
    def __getattr__(self, name):
        raise KeyError(name) if name == "__getitem__" else AttributeError(name)


METHODS = ["__setattr__", "__str__", "__bool__", "__eq__", "with_traceback"]
KINDS = [Frozen, FrozenInterrupt, FrozenLuaError, Uninitialised, Slotted, Forwarding] + [
    type(base.__name__ + name, (base,), {name: refuse}) for name in METHODS for base in (Exception, Uninitialised)
]
SOURCE = "local f = ... pcall(f) coroutine.wrap(f)()"


def outcome(job, *arguments):
    try:
        return job(*arguments)
    except BaseException as error:
        return error


def raising(error):
    def callback(*_):
        raise error

    return callback


def in_async_call(callback, is_awaited):
    async def tool():
        await asyncio.sleep(0)
        callback()

    async def main():
        try:
            await Lua().execute_async(SOURCE, tool if is_awaited else callback)
        except BaseException as error:
            return [error]

    return asyncio.run(main())[0]


def in_lupa(callback):
    lua = LuaRuntime()
    with lua.nogc():
        lua.execute("local f = ... pcall(f) f()", callback)


WAYS = {
    "execute": lambda callback: Lua().execute(SOURCE, callback),
    "compiled": lambda callback: Lua(jit="always").load(SOURCE)(callback),
    "async call": lambda callback: in_async_call(callback, is_awaited=False),
    "async tool": lambda callback: in_async_call(callback, is_awaited=True),
    "lupa": in_lupa,
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", KINDS)
def test_it_comes_back_itself(way, kind):
    error = kind()
    is_itself = outcome(WAYS[way], raising(error)) is error
    assert is_itself


def test_it_keeps_its_context_when_the_host_is_handling_another(lua):
    error = Frozen()

    def callback():
        try:
            raise KeyError
        except KeyError:
            raise error  # noqa: B904

    try:
        raise OSError
    except OSError:
        assert type(outcome(lua.execute, "(...)()", callback).__context__) is KeyError


@pytest.mark.parametrize(
    "source",
    [
        "table.sort({1, 2, 3}, ...)",
        "('a'):gsub('.', ...)",
        "assert(load(...))",
        "print(setmetatable({}, {__tostring = ...}))",
    ],
)
def test_stop_iteration_passes_through_library_functions(lua, source):
    error = StopIteration()
    assert outcome(lua.execute, source, raising(error)) is error


@pytest.mark.parametrize(
    "way",
    [
        lambda callback: list(Lua().eval("coroutine.create(...)", callback)),
        lambda callback: list(LuaRuntime().eval("function(f) coroutine.yield(1) f() end").coroutine(callback)),
        WAYS["async call"],
        WAYS["async tool"],
    ],
)
def test_stop_iteration_does_not_pass_for_an_end(way):
    error = StopIteration()
    caught = outcome(way, raising(error))
    assert (type(caught), caught.__cause__) == (RuntimeError, error)

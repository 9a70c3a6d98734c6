"""Python tracebacks that show Lua's frames and not Moonlet's."""

from __future__ import annotations

from functools import wraps
from types import FrameType, FunctionType, TracebackType
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar

from moonlet.embed.errors import LuaError
from moonlet.runtime.stack.readers import READER

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

Parameters = ParamSpec("Parameters")
Outcome = TypeVar("Outcome")

_LUA_GLOBALS: dict[str, Any] = {"__name__": "<lua>"}
# An entry of a code object's line table: one instruction, on the same line, with no columns to underline.
_NO_COLUMNS = b"\xe8\x00"


def _placeholder() -> Iterator[None]:
    """A generator has a frame without being run."""
    yield


def lua_entry(filename: str, line: int, name: str, inner: TracebackType | None) -> TracebackType:
    line = max(line, 0)  # A binary chunk may have any number there, and Python takes no negative one.
    code = _placeholder.__code__
    code = code.replace(
        co_filename=filename,
        co_name=name,
        co_qualname=name,
        co_firstlineno=line,
        co_linetable=_NO_COLUMNS * (len(code.co_code) // 2),
    )
    generator = FunctionType(code, _LUA_GLOBALS)()
    return TracebackType(inner, generator.gi_frame, 0, line)


def is_own(frame: FrameType) -> bool:
    namespace = frame.f_globals
    return READER in namespace or str(namespace.get("__name__")).startswith("moonlet.")


def without_own_frames(traceback: TracebackType | None) -> TracebackType | None:
    """From the first frame that is not Moonlet's."""
    while traceback is not None and is_own(traceback.tb_frame):
        traceback = traceback.tb_next
    return traceback


def is_raised_anew(traceback: TracebackType | None) -> bool:
    """Whether the host's `raise` comes before the first Lua frame. If not, the exception came up from that frame."""
    from opcode import opmap

    while traceback is not None and traceback.tb_frame.f_globals is not _LUA_GLOBALS:
        if traceback.tb_frame.f_code.co_code[traceback.tb_lasti] == opmap["RAISE_VARARGS"]:
            return True
        traceback = traceback.tb_next
    return False


def set_traceback(error: BaseException, traceback: TracebackType | None) -> BaseException:
    """The one way to do it, because the host's class may refuse assignment or have its own `with_traceback`."""
    return BaseException.with_traceback(error, traceback)


def raise_again(error: BaseException) -> NoReturn:
    """A plain `raise` would replace its context with whatever exception the host is handling."""
    context = error.__context__
    try:
        raise error
    finally:
        if context is not None:
            object.__setattr__(error, "__context__", context)
        del error, context


def hide_own_frames(error: BaseException) -> None:
    """For an exception that has come out of Lua. A bare `raise` then passes it on without adding a frame."""
    rest = without_own_frames(error.__traceback__)
    if isinstance(error, LuaError) or (rest is not None and rest.tb_frame.f_globals is _LUA_GLOBALS):
        set_traceback(error, rest)


def hiding_own_frames(method: Callable[Parameters, Outcome]) -> Callable[Parameters, Outcome]:
    @wraps(method)
    def public(*arguments: Parameters.args, **options: Parameters.kwargs) -> Outcome:
        try:
            return method(*arguments, **options)
        except BaseException as error:
            hide_own_frames(error)
            raise

    return public

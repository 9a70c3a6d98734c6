"""Running the script that is to be inspected."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from moonlet.inspect.labels import printable
from moonlet.runtime.operators import to_string
from moonlet.runtime.signals import Exit, ScriptError
from moonlet.runtime.values import Closure, Value, spread, type_name
from moonlet.stdlib import loading, open_libraries
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.system import from_system

if TYPE_CHECKING:
    from moonlet.runtime.state import State

_CODE_NAME = "(command line)"


class InspectionError(Exception):
    """The script failed, or gave nothing that the view can show."""

    __module__ = "moonlet.inspect"


@dataclass(frozen=True)
class Script:
    """A file, or else `code`, which may be a bare expression."""

    path: str | None = None
    arguments: Sequence[str] = ()
    code: str = ""
    trusted: bool = True

    @property
    def name(self) -> str:
        return _CODE_NAME if self.path is None else printable(from_system(self.path))

    def load(self, state: State) -> Closure:
        """Give a new state its libraries, and compile the script in it."""
        # What the script prints must not mix with the view.
        open_libraries(state, self.trusted, stdout=sys.stderr)
        if self.path is not None:
            loaded = state.engine.enter(state, loading.library.functions["loadfile"], (from_system(self.path),))
        else:
            code = self.code.encode(errors="surrogateescape").decode("latin-1")
            loaded = loading.compile_chunk(state, "return " + code, "=" + _CODE_NAME)
            if type(loaded) is not Closure:
                loaded = loading.compile_chunk(state, code, "=" + _CODE_NAME)
        if type(loaded) is not Closure:
            raise _failure(loaded[1])
        return loaded

    @contextmanager
    def run(self, state: State) -> Iterator[tuple[Value, ...]]:
        """Gives the script's results. They stay alive, and the state open, until the block ends."""
        function = self.load(state)
        arguments = [from_system(argument) for argument in self.arguments]
        arg = state.new_list(arguments, 2)
        arg.raw_set(-1, "moonlet")
        arg.raw_set(0, from_system(self.path or _CODE_NAME))
        state.globals.raw_set("arg", arg)
        try:
            results = _call(state, function, arguments)
            state.collector.host_roots.append(lambda: results)
            yield results
        finally:
            with suppress(Exit):
                state.collector.close()
            files_of(state).flush_all()


def _call(state: State, function: Closure, arguments: Sequence[Value]) -> tuple[Value, ...]:
    try:
        return spread(state.engine.enter(state, function, arguments))
    except ScriptError as error:
        raise _failure(error.value) from None
    except Exit:
        return ()


def _failure(error: Value) -> InspectionError:
    message = to_string(error)
    if message is None:
        message = f"(error object is a {type_name(error)} value)"
    return InspectionError("\n".join(printable(line.expandtabs(4)) for line in message.split("\n")))

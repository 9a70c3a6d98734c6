"""`debug.getinfo`."""

from __future__ import annotations

import sys

from moonlet.interpreter.hooks import frame_under_hook, transfer_of
from moonlet.runtime.calls.arguments import (
    check_small_integer,
    check_string,
)
from moonlet.runtime.limits.sizes import SLOT_SIZE, TABLE_SIZE
from moonlet.runtime.operators import raw_store
from moonlet.runtime.signals import ArgumentError
from moonlet.runtime.stack.activations import Activation, activations, frame_at
from moonlet.runtime.stack.frames import LuaFrame
from moonlet.runtime.stack.walking import outline_from, thread_frames
from moonlet.runtime.tables.access import raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import (
    FALSE,
    TRUE,
    Closure,
    Thread,
    Value,
    is_function,
)
from moonlet.stdlib.debug.arguments import Arguments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Frame

_NATIVE_SOURCE: dict[Value, Value] = {
    "source": "=[C]",
    "short_src": "[C]",
    "linedefined": -1,
    "lastlinedefined": -1,
    "what": "C",
}
_LOST_SOURCE = _NATIVE_SOURCE | {"source": "=(tail call)", "short_src": "(tail call)", "what": "tail"}


class Describer:
    """A dialect whose `getinfo` knows other things has a subclass."""

    __slots__ = ()

    options = "SlnutLf"
    default_options = "flnStu"

    def getinfo(self, state: State, values: tuple[Value, ...]) -> Value:
        """To be called from the library function itself."""
        level = values[0] if values else None
        options = values[1] if len(values) > 1 else self.default_options
        frame: Value
        if type(level) is int and 0 < level < 2**31 and type(options) is str:
            # Hooks and assertion libraries ask this all the time. The walk starts below that function and its entry.
            thread, caller = state.thread, sys._getframe(3)
            if level == 2 and thread.hooks_paused and not _needs_caller(options):
                frame = frame_under_hook(thread, caller)
                if frame is not None:
                    return self._describe(state, thread, frame.function, frame, None, options, 2)
            frames, level, options_position = outline_from(state, thread, caller), level - 1, 2
        else:
            arguments = Arguments(state, values)
            options = check_string(*arguments.optional(2, self.default_options), state.dialect)
            thread, options_position = arguments.thread, arguments.at(2)[1]
            if is_function(function := arguments.at(1)[0]):
                return self._describe(state, thread, function, None, None, options, options_position)
            level = self._level(state, arguments)
            frames = thread_frames(state, thread, in_outline=True)
        if _needs_caller(options) or level < 0:
            activation = next(activations(frames, level), None)
            frame = activation and activation.frame
        else:
            activation, frame = None, frame_at(frames, level)
        return frame and self._describe(state, thread, frame.function, frame, activation, options, options_position)

    def _level(self, state: State, arguments: Arguments) -> int:
        return check_small_integer(*arguments.at(1), state.dialect)

    def _refusal(self, options: str) -> str:
        return "invalid option"

    def _add_counts(self, fields: dict[Value, Value], function: Value) -> None:
        prototype = function.routine.prototype if type(function) is Closure else None
        fields["nups"] = len(function.upvalues or ())
        fields["nparams"] = prototype.parameter_count if prototype else 0
        fields["isvararg"] = TRUE if prototype is None or prototype.is_vararg else FALSE

    def _describe(
        self,
        state: State,
        thread: Thread,
        function: Value,
        frame: Frame | None,
        activation: Activation | None,
        options: str,
        position: int,
    ) -> Table:
        """`position` is that of `options` among the arguments. A level that a tail call has left has no `function`."""
        if options.strip(self.options):
            raise ArgumentError(position, self._refusal(options))
        prototype = function.routine.prototype if type(function) is Closure else None
        fields: dict[Value, Value]
        if "S" not in options:
            fields = {}
        elif prototype is None:
            fields = (_LOST_SOURCE if function is None else _NATIVE_SOURCE).copy()
        else:
            fields = {
                "source": "=?" if prototype.source is None else prototype.source,
                "short_src": prototype.short_source(),
                "linedefined": prototype.first_line,
                "lastlinedefined": prototype.last_line,
                "what": "Lua" if prototype.first_line else "main",
            }
        if "l" in options:
            fields["currentline"] = prototype.line_at(frame.pc) if prototype and type(frame) is LuaFrame else -1
        if "u" in options:
            self._add_counts(fields, function)
        if "n" in options:
            fields["name"] = None
            unnamed = "", "" if function is None else None
            fields["namewhat"], fields["name"] = (activation and activation.name(state)) or unnamed
        if "r" in options:
            transfer = transfer_of(thread, frame)
            fields["ftransfer"], fields["ntransfer"] = (transfer[0] + 1, len(transfer[1])) if transfer else (0, 0)
        if "t" in options:
            fields["istailcall"] = TRUE if activation and activation.is_tail_call() else FALSE
        if "L" in options and prototype:
            state.charge(len(prototype.lines))
            lines = fields["activelines"] = state.new_table()
            for line in prototype.lines:
                raw_store(state, lines, line, TRUE)
        if "f" in options and function is not None:
            fields["func"] = function
        return _as_table(state, fields)


def _needs_caller(options: str) -> bool:
    return "n" in options or "t" in options


def _as_table(state: State, fields: dict[Value, Value]) -> Table:
    state.allocate(TABLE_SIZE + SLOT_SIZE * len(fields))
    info = state.make_table(0, 0)
    if type(info) is Table:
        if fields.get("name", "") is None:
            del fields["name"]
        info.hash.update(fields)
    else:
        # It grows key by key, as that of real Lua does, because `pairs` can tell.
        for key, value in fields.items():
            raw_set(info, key, value)
    return info

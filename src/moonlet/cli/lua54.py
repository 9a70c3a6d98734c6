"""How the command lua5.4 differs from lua5.3."""

from __future__ import annotations

from itertools import takewhile

from moonlet.cli.conventions import Conventions
from moonlet.cli.session import Session
from moonlet.runtime.calls.closing import values_to_close
from moonlet.runtime.signals import Exit
from moonlet.runtime.stack.frames import CoroutineBase
from moonlet.runtime.stack.walking import frames_ended_by
from moonlet.runtime.values import FALSE, Value
from moonlet.stdlib import base

_PCALL, _TOSTRING = base.library.functions["pcall"], base.library.functions["tostring"]


def _left_open_by(exit: Exit) -> list[Value]:
    """The main thread's to-be-closed values, of which the last is to be closed first. A coroutine's never are."""
    of_main_thread = takewhile(lambda frame: type(frame) is not CoroutineBase, reversed(frames_ended_by(exit)))
    return values_to_close(reversed([*of_main_thread]))


class Lua54Conventions(Conventions):
    usage = """\
usage: {program} [options] [script [args]]
Available options are:
  -e stat   execute string 'stat'
  -i        enter interactive mode after executing 'script'
  -l mod    require library 'mod' into global 'mod'
  -l g=mod  require library 'mod' into global 'g'
  -v        show version information
  -E        ignore environment variables
  -W        turn warnings on
  --        stop handling options
  -         stop handling options and execute stdin"""
    switches = (*Conventions.switches, "-W")

    def prepare(self, session: Session) -> None:
        """Not through `collectgarbage`, which would have every allocation counted from here on."""
        session.state.collector.mode = "generational"

    def library_names(self, argument: str) -> tuple[str, str | None]:
        """What follows a hyphen in a module's name is its version."""
        variable, equals, module = argument.partition("=")
        return (module, variable) if equals else (argument, argument.partition("-")[0])

    def close_variables(self, session: Session, exit: Exit) -> None:
        """An error in a handler goes to the next one, and no further. A handler may exit too."""
        state, values, error = session.state, _left_open_by(exit), None
        state.collector.host_roots.append(lambda: values)
        while values:
            value = values.pop()
            try:
                outcome = session.call(_PCALL, state.metafield(value, "__close"), value, error, with_traceback=False)
            except Exit as again:
                if not again.close:
                    raise
                exit.status = again.status
                values += _left_open_by(again)
            else:
                error = outcome[1] if outcome[0] is FALSE else error

    def prompt_text(self, session: Session, prompt: Value) -> str | None:
        if prompt is None:
            return None
        return super().prompt_text(session, *session.call(_TOSTRING, prompt, with_traceback=False))


CONVENTIONS = Lua54Conventions()

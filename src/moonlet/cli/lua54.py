"""How the command lua5.4 differs from lua5.3."""

from __future__ import annotations

from moonlet.cli.conventions import Conventions
from moonlet.cli.session import Session
from moonlet.runtime.values import Value
from moonlet.stdlib import base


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

    init_variables = ("LUA_INIT_5_4", "LUA_INIT")

    def prepare(self, session: Session) -> None:
        session.call(session.get_global("collectgarbage"), "generational")

    def library_names(self, argument: str) -> tuple[str, str | None]:
        """What follows a hyphen in a module's name is its version."""
        variable, equals, module = argument.partition("=")
        return (module, variable) if equals else (argument, argument.partition("-")[0])

    def prompt_text(self, session: Session, prompt: Value) -> str | None:
        if prompt is None:
            return None
        return super().prompt_text(
            session, *session.call(base.library.functions["tostring"], prompt, with_traceback=False)
        )


CONVENTIONS = Lua54Conventions()

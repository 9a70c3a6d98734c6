"""How the command lua5.1 differs from lua5.3."""

from __future__ import annotations

from moonlet.cli.conventions import Conventions
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.calls.resumable import Resumable
from moonlet.runtime.state import State
from moonlet.runtime.tables.access import raw_get
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import Value, first, is_function

# Of the function that failed, as `debug.traceback` counts: after itself and the message handler.
_LEVEL_OF_ERROR = 2


class Lua51Conventions(Conventions):
    usage = """\
usage: {program} [options] [script [args]].
Available options are:
  -e stat  execute string 'stat'
  -l name  require library 'name'
  -i       enter interactive mode after executing 'script'
  -v       show version information
  --       stop handling options
  -        execute stdin and stop handling options"""
    switches = ("-i", "-v")
    takes_dashed_arguments = True

    shows_version_on_stderr = True
    creates_arg_first = False

    prints_expressions = False
    end_of_input = "'<eof>'"
    reports_unfinished_entry = False

    def library_names(self, argument: str) -> tuple[str, str | None]:
        return argument, None

    def handle_error(self, state: State, error: Value) -> Resumable:
        """Scripts replace `debug.traceback` to change the report. A sandbox never had one, and gets the usual."""
        if to_string(error, state.dialect) is None:
            return error
        debug = raw_get(state.globals_of(state.thread), "debug")
        if debug is None and raw_get(state.loaded, "debug") is None:
            return (yield from super().handle_error(state, error))
        add_traceback = raw_get(debug, "traceback") if isinstance(debug, Table) else None
        return first((yield add_traceback, error, _LEVEL_OF_ERROR)) if is_function(add_traceback) else error

    def describe_object(self, error: Value) -> str | None:
        return None if error is None else "(error object is not a string)"


CONVENTIONS = Lua51Conventions()

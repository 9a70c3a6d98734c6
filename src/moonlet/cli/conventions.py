"""Everything in which the `lua` commands of the versions differ, with the answers of lua5.3.

Another version's are a subclass, in the module that has the name of its dialect's folder.
"""

from __future__ import annotations

from importlib import import_module

from moonlet.dialects import LUA_53
from moonlet.runtime.calls.coercions import to_string
from moonlet.runtime.stack.tracebacks import traceback
from moonlet.runtime.values import first, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.cli.session import Session
    from moonlet.dialects import Dialect
    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.signals import Exit
    from moonlet.runtime.state import State
    from moonlet.runtime.values import Value


class Conventions:
    # Options

    usage = """\
usage: {program} [options] [script [args]]
Available options are:
  -e stat  execute string 'stat'
  -i       enter interactive mode after executing 'script'
  -l name  require library 'name' into global 'name'
  -v       show version information
  -E       ignore environment variables
  --       stop handling options
  -        stop handling options and execute stdin"""
    # The short options that take no argument.
    switches: tuple[str, ...] = ("-i", "-v", "-E")
    # The argument of -e or -l may start with "-".
    takes_dashed_arguments = False

    # A run

    shows_version_on_stderr = False
    # `arg` is then there before any code runs, and the script gets whatever that code left in it.
    creates_arg_first = True

    def prepare(self, session: Session) -> None:
        """Set up a state that has run nothing yet."""

    def library_names(self, argument: str) -> tuple[str, str | None]:
        """The module that -l requires, and the global that gets it."""
        return argument, argument

    def close_variables(self, session: Session, exit: Exit) -> None:
        """Before the state is closed, deal with the scopes that `os.exit` has cut short."""

    # Errors

    def handle_error(self, state: State, error: Value) -> Resumable:
        """The message handler of all that the command runs."""
        message = to_string(error, state.dialect)
        if message is None:
            describe = state.metafield(error, "__tostring")
            if describe is not None and type(text := first((yield describe, error))) is str:
                return text
            message = self.describe_object(error)
        return f"{message}\n{traceback(state, state.thread, 1)}"

    def describe_object(self, error: Value) -> str | None:
        """The report of an error that is neither a string nor a number. None is for no report at all."""
        return f"(error object is a {type_name(error)} value)"

    # The prompt

    # Otherwise an expression needs "=" before it.
    prints_expressions = True
    # How a syntax error ends if more lines could mend it.
    end_of_input = "<eof>"
    reports_unfinished_entry = True

    def prompt_text(self, session: Session, prompt: Value) -> str | None:
        """What a value of `_PROMPT` shows. None is for the default."""
        return to_string(prompt, session.state.dialect)


def conventions_of(dialect: Dialect) -> Conventions:
    if dialect is LUA_53:
        return Conventions()
    conventions: Conventions = import_module(f"{__package__}.{dialect.folder}").CONVENTIONS
    return conventions

"""`moonlet`: runs scripts and the interactive prompt, with lua5.3's command line."""

from __future__ import annotations

import gc
import os
import signal
import sys
from functools import partial

from moonlet import __version__
from moonlet.cli.console import complain, show
from moonlet.cli.options import USAGE, Options, UsageError
from moonlet.cli.session import Failure, Session
from moonlet.runtime.signals import Exit, LimitReached
from moonlet.runtime.tables.access import raw_get, raw_length, raw_set
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import first
from moonlet.stdlib.io.files import files_of
from moonlet.stdlib.io.system import environment_variable, from_system
from moonlet.stdlib.requests import STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from moonlet.bytecode.protection import ChunkKeys

_VERSION = f"Moonlet {__version__} (Lua 5.3)"
# Python looks for cycles after every 700 new objects, which slows a script that builds data several times over.
_CYCLE_COLLECTOR_THRESHOLDS = (400_000, 5, 20)


def main(command_line: Sequence[str] | None = None) -> int:
    """Run the command, whose name comes first in `command_line`, and return its exit status."""
    _take_over_process()
    words = [from_system(word) for word in command_line or (_name_as_typed(sys.argv[0]), *sys.argv[1:])]
    program = words[0]
    try:
        options = Options(words)
        if options.help:
            show(USAGE.format(program=program))
            return 0
        if options.version or options.interactive:
            show(_VERSION)
        session = Session(options, _hash_seed(options), _chunk_keys(options))
    except UsageError as error:
        complain(f"{program}: {error}\n{USAGE.format(program=program)}")
        return 1
    except Failure as failure:
        complain(f"{program}: {failure}")
        return 1
    status = _run_and_close(session)
    files_of(session.state).flush_all()
    if options.jit_report:
        complain("JIT: off" if session.state.jit is None else session.state.jit.report().rstrip("\n"))
    gc.freeze()  # Spares Python the work of freeing the script's heap on the way out.
    return status


def _take_over_process() -> None:
    """Settings that a library must leave alone, but a command may change."""
    gc.freeze()
    gc.set_threshold(*_CYCLE_COLLECTOR_THRESHOLDS)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _name_as_typed(path: str) -> str:
    """Python is given a script's whole path, even if the shell found it by its name."""
    directory, name = os.path.split(path)
    return name if directory in os.get_exec_path() else path


def _hash_seed(options: Options) -> int | None:
    if not isinstance(options.hash_seed, str):
        return options.hash_seed
    seed = int.from_bytes(os.urandom(4))
    complain(f"{options.words[0]}: hash seed {seed}")
    return seed


def _chunk_keys(options: Options) -> ChunkKeys | None:
    if options.key_file is None and options.opcode_key is None:
        return None
    from moonlet.cli.keys import read_keys

    try:
        return read_keys(options.key_file, options.opcode_key)
    except ValueError as error:
        raise Failure(str(error)) from None


def _run_and_close(session: Session) -> int:
    program = session.options.words[0]
    status = 0
    reported_limit = None
    for stage in (_run, _close):
        try:
            stage(session)
        except Failure as failure:
            complain(f"{program}: {failure}")
            status = 1
        except LimitReached as reached:
            if reached.limit != reported_limit:
                complain(f"{program}: {session.describe_limit(reached)}")
            status, reported_limit = 1, reached.limit
        except Exit as exit:
            status = exit.status & 0xFF
            if not exit.close:
                break
    return status


def _close(session: Session) -> None:
    session.state.collector.close()


def _run(session: Session) -> None:
    options = session.options
    _create_arg(session)
    if session.uses_environment:
        _run_init(session)
    for option, argument in options.actions:
        if option == "-e":
            session.call(session.load_text(argument, "=(command line)"))
        else:
            module = first(session.call(session.get_global("require"), argument))
            session.call(STORE, session.state.globals, argument, module)
    if options.has_script():
        _run_script(session)
    if options.interactive:
        _interact(session)
    elif not (options.has_script() or options.version or any(option == "-e" for option, _ in options.actions)):
        _run_standard_input(session)


def _create_arg(session: Session) -> None:
    """The script is at 0, with its arguments after it and the options before. Without one, the program is."""
    words = session.options.words
    zero = session.options.script_index if session.options.has_script() else 0
    arg = session.state.new_list(words[zero + 1 :], zero + 1)
    for index, word in enumerate(words[: zero + 1], -zero):
        raw_set(arg, index, word)
    raw_set(session.state.globals, "arg", arg)


def _run_init(session: Session) -> None:
    for variable in ("LUA_INIT_5_3", "LUA_INIT"):
        init = environment_variable(variable)
        if init is not None:
            session.call(session.load_file(init[1:]) if init[:1] == "@" else session.load_text(init, "=" + variable))
            return


def _run_script(session: Session) -> None:
    script = session.load_file(session.options.script_path())
    arg = session.get_global("arg")
    if not isinstance(arg, Table):
        raise Failure("'arg' is not a table")
    session.call(script, *map(partial(raw_get, arg), range(1, raw_length(arg) + 1)))


def _run_standard_input(session: Session) -> None:
    if os.isatty(0):
        show(_VERSION)
        _interact(session)
        return
    try:
        session.call(session.load_file(None))
    except Failure as failure:
        # lua5.3 reports this error, but exits with success unless it was given "-".
        complain(f"{session.options.words[0]}: {failure}")


def _interact(session: Session) -> None:
    from moonlet.cli.repl import interact

    interact(session)

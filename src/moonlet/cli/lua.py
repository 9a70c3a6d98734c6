"""`moonlet`: runs scripts and the interactive prompt, with the command line of its version's `lua`."""

from __future__ import annotations

import gc
import os
import signal
import sys
from functools import partial

from moonlet import __version__
from moonlet.cli.console import complain, show
from moonlet.cli.cycle_collector import CycleCollector
from moonlet.cli.options import Options, UsageError, usage_of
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
    from moonlet.cli.profiling import Profiling


def main(command_line: Sequence[str] | None = None) -> int:
    """Run the command, whose name comes first in `command_line`, and return its exit status."""
    cycle_collector = CycleCollector()
    _take_over_signals()
    words = [from_system(word) for word in command_line or (_name_as_typed(sys.argv[0]), *sys.argv[1:])]
    program = words[0]
    try:
        options = Options(words)
        if options.help:
            show(usage_of(words))
            return 0
        if options.version or options.interactive:
            _show_version(options)
        session = Session(options, _hash_seed(options), _chunk_keys(options))
        profiling = _start_profiling(session)
    except UsageError as error:
        complain(f"{program}: {error}\n{usage_of(words)}")
        return 1
    except Failure as failure:
        complain(f"{program}: {failure}")
        return 1
    if session.state.jit is not None:
        session.state.jit.after_native_batch = cycle_collector.adapt
    status = _run_and_close(session)
    files_of(session.state).flush_all()
    if profiling is not None:
        try:
            profiling.finish()
        except Failure as failure:
            complain(f"{program}: {failure}")
            status = status or 1
    if options.jit_report:
        complain("JIT: off" if session.state.jit is None else session.state.jit.report().rstrip("\n"))
    gc.freeze()  # Spares Python the work of freeing the script's heap on the way out.
    return status


def _take_over_signals() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)


def _name_as_typed(path: str) -> str:
    """Python is given a script's whole path, even if the shell found it by its name."""
    directory, name = os.path.split(path)
    return name if directory in os.get_exec_path() else path


def _show_version(options: Options) -> None:
    write = complain if options.conventions.shows_version_on_stderr else show
    write(f"Moonlet {__version__} (Lua {options.dialect.version})")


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


def _start_profiling(session: Session) -> Profiling | None:
    if not session.options.profile and session.options.profile_output is None:
        return None
    from moonlet.cli.profiling import Profiling

    return Profiling(session)


def _run_and_close(session: Session) -> int:
    program = session.options.words[0]
    status = 0
    reported_limit = None
    stages = [_run_to_exit, _close]
    while stages:
        try:
            stages.pop(0)(session)
        except Failure as failure:
            session.report(failure, f"{program}: ")
            status = 1
        except LimitReached as reached:
            if reached.limit != reported_limit:
                complain(f"{program}: {session.describe_limit(reached)}")
            status, reported_limit = 1, reached.limit
        except Exit as exit:
            status = exit.status & 0xFF
            stages = [_close] if exit.close else []  # If a finalizer asked, the others are still to run.
    return status


def _run_to_exit(session: Session) -> None:
    try:
        _run(session)
    except Exit as exit:
        if exit.close:
            session.conventions.close_variables(session, exit)
        raise


def _close(session: Session) -> None:
    session.state.collector.close()


def _run(session: Session) -> None:
    options = session.options
    warn = session.get_global("warn")  # A script may replace it before -W has its turn.
    if session.conventions.creates_arg_first:
        _create_arg(session)
    if session.uses_environment:
        _run_init(session)
    for option, argument in options.actions:
        if option == "-e":
            session.call(session.load_text(argument, "=(command line)"))
        elif option == "-l":
            _require(session, argument)
        else:
            session.call(warn, "@on")
    if options.has_script():
        _run_script(session)
    if options.interactive:
        _interact(session)
    elif not (options.has_script() or options.version or any(option == "-e" for option, _ in options.actions)):
        _run_standard_input(session)


def _require(session: Session, argument: str) -> None:
    name, variable = session.conventions.library_names(argument)
    module = first(session.call(session.get_global("require"), name))
    if variable is not None:
        session.call(STORE, session.globals, variable, module)


def _create_arg(session: Session) -> None:
    """The script is at 0, with its arguments after it and the options before. Without one, the program is."""
    words = session.options.words
    zero = session.options.script_index if session.options.has_script() else 0
    arg = session.state.new_list(words[zero + 1 :], zero + 1)
    for index, word in enumerate(words[: zero + 1], -zero):
        raw_set(arg, index, word)
    raw_set(session.globals, "arg", arg)


def _run_init(session: Session) -> None:
    for variable in session.state.dialect.init_variables:
        init = environment_variable(variable)
        if init is not None:
            session.call(session.load_file(init[1:]) if init[:1] == "@" else session.load_text(init, "=" + variable))
            return


def _run_script(session: Session) -> None:
    if not session.conventions.creates_arg_first:
        _create_arg(session)
    script = session.load_file(session.options.script_path())
    arg = session.get_global("arg")
    if not isinstance(arg, Table):
        raise Failure("'arg' is not a table")
    session.call(script, *map(partial(raw_get, arg), range(1, raw_length(arg) + 1)))


def _run_standard_input(session: Session) -> None:
    if os.isatty(0):
        _show_version(session.options)
        _interact(session)
        return
    try:
        session.call(session.load_file(None))
    except Failure as failure:
        # `lua` reports this error, but exits with success unless it was given "-".
        session.report(failure, f"{session.options.words[0]}: ")


def _interact(session: Session) -> None:
    from moonlet.cli.repl import interact

    interact(session)

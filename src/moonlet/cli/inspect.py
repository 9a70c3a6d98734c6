"""`moonlet-inspect`: shows Lua's values, tables, strings and heap, and checks for dependence on `pairs` order."""

from __future__ import annotations

import json
import os
import signal
import sys
from argparse import REMAINDER, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from typing import Any

from moonlet import __version__
from moonlet.cli.console import complain
from moonlet.cli.hints import hint_line
from moonlet.dialects import LUA_53, VERSIONS, dialect_of
from moonlet.embed.assembly import new_state
from moonlet.inspect import heap, order, recording, tables, text, values
from moonlet.inspect.page import steps_page
from moonlet.inspect.running import InspectionError, Script, require_node_layout
from moonlet.runtime.state import State
from moonlet.runtime.tables.hashing import WORD_MASK

_PROGRAM = "moonlet-inspect"
_DIFFERS, _FAILED = 1, 2


def main(arguments: Sequence[str] | None = None) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if sys.stderr is None:  # Otherwise the next file to be opened would take its descriptor.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    if sys.stdout is None:
        return _fail("stdout is closed")
    options = _parser().parse_args(_with_code_attached(sys.argv[1:] if arguments is None else arguments))
    try:
        status: int | None = options.command(options)
    except InspectionError as error:
        _fail(str(error))
        if error._hint is not None and not error._hint.is_optional_module:  # This command has no -l.
            _fail(hint_line(error._hint, dialect_of(options.lua_version)))
        return _FAILED
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror))
    except MemoryError:
        return _fail("not enough memory")
    return status or 0


def _fail(message: str) -> int:
    complain(f"{_PROGRAM}: {message.encode(errors='surrogateescape').decode('latin-1')}")
    return _FAILED


def _with_code_attached(arguments: Sequence[str]) -> list[str]:
    """argparse would take the code in `-e -math.pi` for an option."""
    words = list(arguments)
    ours = words[: words.index("--")] if "--" in words else words
    if words[:1] != ["order"] and "-e" in ours[:-1]:
        index = words.index("-e")
        if words[index + 1].startswith("-") and not words[index + 1].startswith("--"):
            words[index] += words.pop(index + 1)
    return words


def _order(options: Namespace) -> int:
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not words:
        options.parser.error("give a script")
    report = order.check_order(words[0], words[1:], runs=options.runs, stdin=options.stdin, version=options.lua_version)
    _show(options, asdict(report), text.order_lines(report))
    return _DIFFERS if report.difference else 0


def _table(options: Namespace) -> None:
    script, dialect = _script(options), dialect_of(options.lua_version)
    require_node_layout(dialect, "showing a table")
    if options.html is not None or options.steps:
        history, view = recording.record(script, options.hash_seed or 0, dialect)
        if options.html is not None:
            _write(options.html, steps_page(history))
        if options.steps:
            _show(options, asdict(history), text.step_lines(history))
            return
    else:
        with script.run(_new_state(options, default_seed=0)) as results:
            view = tables.view_table(tables.returned_table(results), dialect)
    _show(options, asdict(view), text.table_lines(view))


def _value(options: Namespace) -> None:
    state = _new_state(options, default_seed=0 if dialect_of(options.lua_version).has_node_layout else None)
    with _script(options).run(state) as results:
        views = [values.view_value(state, value) for value in results]
    if not views:
        raise InspectionError("the script must return a value (got nothing)")
    _show(options, [asdict(view) for view in views], text.value_lines(views, state.dialect.has_node_layout))


def _strings(options: Namespace) -> None:
    require_node_layout(dialect_of(options.lua_version), "showing the string table")
    state = _new_state(options, default_seed=0)
    with _script(options).run(state):
        view = values.view_strings(state, options.top)
    _show(options, asdict(view), text.strings_lines(view))


def _heap(options: Namespace) -> None:
    state = _new_state(options, default_seed=None)
    with _script(options).run(state):
        view = heap.view_heap(state, options.top, "(result)")
    _show(options, asdict(view), text.heap_lines(view))


def _new_state(options: Namespace, default_seed: int | None) -> State:
    seed = default_seed if options.hash_seed is None else options.hash_seed
    dialect = dialect_of(options.lua_version)
    if seed is not None:
        require_node_layout(dialect, "a hash seed")
    return new_state(hash_seed=seed, dialect=dialect)


def _script(options: Namespace) -> Script:
    if (options.script is None) == (options.code is None):
        options.parser.error("give either a script or -e CODE")
    return Script(options.script, options.arguments, options.code or "", owns_process=True)


def _show(options: Namespace, data: object, lines: Iterable[str]) -> None:
    output = json.dumps(data, indent=2) if options.json else "\n".join(lines)
    _write(None, output + "\n")


def _write(path: str | None, content: str) -> None:
    """None stands for standard output."""
    try:
        with open(1 if path is None else path, "wb", closefd=path is not None) as file:
            file.write(content.encode(errors="surrogateescape"))
    except OSError as error:
        raise InspectionError(f"cannot write {'stdout' if path is None else path}: {error.strerror}") from None


def _integer(lowest: int, highest: int | None = None) -> Callable[[str], int]:
    def integer(word: str) -> int:
        number = int(word, 16 if word.lower().startswith("0x") else 10)
        if number < lowest or (highest is not None and number > highest):
            raise ArgumentTypeError(f"must be at least {lowest}" + (f" and at most {highest}" if highest else ""))
        return number

    return integer


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog=_PROGRAM, description="Look inside Lua's tables, strings and heap.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Callable[[Namespace], Any], summary: str, usage: str) -> ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, usage=f"%(prog)s [options] {usage}")
        sub.set_defaults(command=run, parser=sub)
        sub.add_argument("--json", action="store_true", help="print JSON instead of text")
        about_version = "the version of Lua (default: %(default)s)"
        sub.add_argument("--lua-version", choices=VERSIONS, default=LUA_53.version, help=about_version)
        return sub

    def view(name: str, run: Callable[[Namespace], None], summary: str, seed: str = "0") -> ArgumentParser:
        sub = command(name, run, summary, "(script [args] | -e CODE)")
        sub.add_argument("script", nargs="?", help="the Lua file to run")
        sub.add_argument("arguments", nargs="*", metavar="args", help="its arguments; put -- before any with a dash")
        sub.add_argument("-e", dest="code", help="a Lua expression or chunk to run instead")
        about_seed = f"the hash seed (default: {seed})"
        sub.add_argument("--hash-seed", type=_integer(0, WORD_MASK), metavar="N", help=about_seed)
        return sub

    sub = command("order", _order, "check whether a script's output depends on the order of pairs", "script [args]")
    sub.add_argument("--runs", type=_integer(2), default=order.DEFAULT_RUNS, metavar="N", help="how many seeds to try")
    sub.add_argument("--stdin", metavar="FILE", help="what each run reads (default: nothing)")
    sub.add_argument("words", nargs=REMAINDER, metavar="script [args]", help="the Lua file to run, and its arguments")
    sub = view("table", _table, "show the array part and nodes of the table that a script returns")
    sub.add_argument("--steps", action="store_true", help="list the steps that built it instead")
    sub.add_argument("--html", metavar="FILE", help="also write a page that goes through those steps")
    view("value", _value, "show the tag and hash of each value that a script returns")
    sub = view("strings", _strings, "show the string table after a script has run")
    sub.add_argument("--top", type=_integer(1), default=5, metavar="N", help="how many chains to list")
    sub = view("heap", _heap, "show what is alive after a script has run, and why", seed="none")
    sub.add_argument("--top", type=_integer(1), default=10, metavar="N", help="how many tables to list")
    return parser


if __name__ == "__main__":
    sys.exit(main())

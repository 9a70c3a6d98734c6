"""`moonletc`: the compiler's command line, which is luac's with flags for the version and for protected chunks."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from moonlet import __version__
from moonlet.bytecode.errors import ChunkError, Inconsistency
from moonlet.bytecode.listing import list_chunk
from moonlet.bytecode.protection import ChunkKeys, write_chunk
from moonlet.bytecode.prototype import Prototype
from moonlet.bytecode.verifier import verify
from moonlet.cli.console import complain
from moonlet.cli.keys import read_keys
from moonlet.compiler import compile_source
from moonlet.compiler.loader import load_chunk, strip_file_prefix
from moonlet.dialects import LUA_53, VERSIONS, Dialect, dialect_of

_DEFAULT_OUTPUT = "luac.out"
_STDIN, _STDOUT = 0, 1
_INTERRUPTED = 130

_USAGE = f"""\
usage: moonletc [options] [filenames]
Available options are:
  -l       list (use -l -l for full listing)
  -o name  output to file 'name' (default is "{_DEFAULT_OUTPUT}")
  -p       parse only
  -s       strip debug information
  -v       show version information
  --lua-version v   compile Lua 5.1, 5.3 (the default) or 5.4
  --key-file file   encrypt with the key that is the content of 'file'
  --opcode-key key  renumber the opcodes according to 'key'
  --help   show this text
  --       stop handling options
  -        stop handling options and process stdin"""


class _Failure(Exception):
    """Ends the command. The message is a Lua string."""


class _Options:
    """luac's syntax is not argparse's: options end at the first file, and its messages are part of the interface."""

    def __init__(self, arguments: list[str]) -> None:
        self.listings = 0
        self.dialect = LUA_53
        self.output = _DEFAULT_OUTPUT
        self.parse_only = self.strip = self.show_version = self.show_help = False
        # Whether an option was given that has no point without input.
        self.asks_for_output = False
        self.key_file: str | None = None
        self.opcode_key: str | None = None
        self.inputs = list(arguments)
        while self.inputs and self.inputs[0].startswith("-") and self.inputs[0] != "-":
            option = self.inputs.pop(0)
            if option == "--":
                break
            self._take(option)
        if not self.inputs and (self.listings or self.parse_only):
            self.inputs = [_DEFAULT_OUTPUT]
            self.parse_only = True

    def _take(self, option: str) -> None:
        name, equals, attached = option.partition("=")
        self.asks_for_output |= name not in ("-v", "--lua-version")
        if option == "-l":
            self.listings += 1
        elif option == "-p":
            self.parse_only = True
        elif option == "-s":
            self.strip = True
        elif option == "-v":
            self.show_version = True
        elif option == "--help":
            self.show_help = True
        elif option == "-o":
            self.output = self.inputs.pop(0) if self.inputs[:1] == ["-"] else self._argument(option, None)
        elif name == "--lua-version":
            version = self._argument(name, attached if equals else None)
            if version not in VERSIONS:
                raise _usage_failure(f"'{name}' needs 5.1, 5.3 or 5.4, not '{_lua_string(version)}'")
            self.dialect = dialect_of(version)
        elif name == "--key-file":
            self.key_file = _lua_string(self._argument(name, attached if equals else None))
        elif name == "--opcode-key":
            self.opcode_key = _lua_string(self._argument(name, attached if equals else None))
        else:
            raise _usage_failure(f"unrecognized option '{_lua_string(option)}'")

    def _argument(self, option: str, attached: str | None) -> str:
        """The next option is never taken for a value: `--opcode-key $UNSET -s` must not protect with the key "-s"."""
        is_next = attached is None and self.inputs and not self.inputs[0].startswith("-")
        argument = self.inputs.pop(0) if is_next else attached
        if not argument:
            raise _usage_failure(f"'{option}' needs argument")
        return argument


def main(arguments: list[str] | None = None) -> int:
    """Run the command and return its exit status."""
    try:
        _run(sys.argv[1:] if arguments is None else arguments)
    except (_Failure, ChunkError) as failure:
        complain(f"moonletc: {failure}")
        return 1
    except MemoryError:
        complain("moonletc: not enough memory")
        return 1
    except BrokenPipeError:
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _run(arguments: list[str]) -> None:
    options = _Options(arguments)
    if options.show_help:
        _print([_USAGE])
        return
    if options.show_version:
        _print([f"Moonlet {__version__} (Lua {options.dialect.version})"])
        if not (options.inputs or options.asks_for_output):
            return
    if not options.inputs:
        raise _usage_failure("no input files given")
    keys = _read_keys(options)
    chunks = [_load(path, keys, options.dialect) for path in options.inputs]
    chunk = chunks[0] if len(chunks) == 1 else _combine(chunks)
    if options.listings:
        _print(list_chunk(chunk, full=options.listings > 1))
    if len(chunks) > 1:
        chunk.lines = []  # They are lines of no file.
    if not options.parse_only:
        _write(options.output, [write_chunk(chunk, keys, options.strip)])


def _read_keys(options: _Options) -> ChunkKeys:
    try:
        return read_keys(options.key_file, options.opcode_key)
    except ValueError as error:
        raise _Failure(str(error)) from None


def _load(path: str, keys: ChunkKeys, dialect: Dialect) -> Prototype:
    chunk_name = "=stdin" if path == "-" else "@" + _lua_string(path)
    data = strip_file_prefix(_read(path), dialect)
    try:
        return load_chunk(data, chunk_name, keys=keys, dialect=dialect)
    except ChunkError as error:
        from moonlet.cli.hints import hint_line
        from moonlet.embed.hints import syntax_hint

        hint = syntax_hint(data.decode("latin-1"), dialect, place=error.place)
        raise _Failure(f"{error}\nmoonletc: {hint_line(hint, dialect)}" if hint else str(error)) from None


def _combine(chunks: list[Prototype]) -> Prototype:
    """A main function that runs each chunk in turn, and lends them its environment."""
    combined = compile_source("(function() end)();" * len(chunks), "=(luac)", dialect=chunks[0].dialect)
    combined.children = chunks
    for chunk in chunks:
        if chunk.upvalues:
            chunk.upvalues[0].in_register = False
    try:
        verify(combined)
    except Inconsistency:
        raise _Failure("cannot combine a dumped function that has upvalues of its own") from None
    return combined


def _read(path: str) -> bytes:
    name = "stdin" if path == "-" else path
    with _reporting("read", name), open(_STDIN if path == "-" else path, "rb", closefd=path != "-") as file:
        return file.read()


def _write(path: str, pieces: Iterable[bytes]) -> None:
    name = "stdout" if path == "-" else path
    with _reporting("write", name), open(_STDOUT if path == "-" else path, "wb", closefd=path != "-") as file:
        file.writelines(pieces)


def _print(lines: Iterable[str]) -> None:
    _write("-", (f"{line}\n".encode("latin-1") for line in lines))


@contextmanager
def _reporting(action: str, name: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        # Only `open` names the file in its errors. C opens a directory for reading, and fails afterwards.
        if error.filename is not None and not (action == "read" and isinstance(error, IsADirectoryError)):
            action = "open"
        raise _Failure(_lua_string(f"cannot {action} {name}: {error.strerror}")) from None


def _usage_failure(problem: str) -> _Failure:
    return _Failure(f"{problem}\n{_USAGE}")


def _lua_string(text: str) -> str:
    return os.fsencode(text).decode("latin-1")


if __name__ == "__main__":
    sys.exit(main())

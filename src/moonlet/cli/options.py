"""The options of `moonlet`: those of its version's `lua`, and long ones of its own.

This is not argparse, because that command's syntax and messages are part of the interface, and start-up time matters.
"""

from __future__ import annotations

from moonlet.cli.conventions import conventions_of
from moonlet.dialects import LUA_53, VERSIONS, dialect_of
from moonlet.embed.assembly import JIT_MODES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_OWN_USAGE = """\
Moonlet's own options are:
  --lua-version v        speak Lua 5.1, 5.3 (the default) or 5.4
  --jit off|auto|always  compile nothing, hot code or everything to Python code
  --jit native           also compile the hottest code to machine code (the default,
                         if it can run, except with --sandbox or a profile)
  --jit native-always    compile everything to machine code
  --jit-report           say on stderr, at exit, what was compiled and handed over
  --profile              say on stderr, at exit, where the time went
  --profile-output file  save where the time went, for speedscope
  --sandbox              give scripts no files, processes, environment or 'debug'
  --max-steps n          stop after n calls and loop iterations
  --max-seconds s        stop after s seconds
  --max-memory bytes     stop when live data exceeds this (suffixes: K, M, G)
  --hash-seed n|random   order tables as PUC-Rio Lua does with this seed
  --key-file file        decrypt chunks with the key in 'file'
  --opcode-key key       load chunks whose opcodes were renumbered with 'key'
  --help                 show this text"""

_SIZE_UNITS = {"K": 1 << 10, "M": 1 << 20, "G": 1 << 30}


class UsageError(Exception):
    pass


def _jit_mode(text: str) -> str:
    if text not in JIT_MODES:
        raise ValueError
    return text


def _version(text: str) -> str:
    if text not in VERSIONS:
        raise ValueError
    return text


def _count(text: str) -> int:
    if int(text) <= 0:
        raise ValueError
    return int(text)


def _seconds(text: str) -> float:
    if not float(text) > 0:
        raise ValueError
    return float(text)


def _size(text: str) -> int:
    unit = _SIZE_UNITS.get(text[-1].upper())
    return _count(text) if unit is None else _count(text[:-1]) * unit


def _seed(text: str) -> int | str:
    if text == "random":
        return text
    seed = int(text, 16 if text.lower().startswith("0x") else 10)
    if not 0 <= seed < 1 << 32:
        raise ValueError
    return seed


# For each option that takes a value: how to read it, and what to ask for if that raises ValueError.
_VALUED: dict[str, tuple[Callable[[str], object], str]] = {
    "--lua-version": (_version, "5.1, 5.3 or 5.4"),
    "--jit": (_jit_mode, "off, auto, always, native or native-always"),
    "--max-steps": (_count, "a positive integer"),
    "--max-seconds": (_seconds, "a positive number"),
    "--max-memory": (_size, "a positive number of bytes, such as 65536, 512K, 64M or 1G"),
    "--hash-seed": (_seed, "'random' or an integer from 0 to 4294967295"),
    "--profile-output": (str, "a file"),
    "--key-file": (str, "a file"),
    "--opcode-key": (str, "a key"),
}
_SWITCHES = {
    "-i": "interactive",
    "-v": "version",
    "-E": "ignore_environment",
    "--jit-report": "jit_report",
    "--profile": "profile",
    "--sandbox": "sandbox",
    "--help": "help",
}


def _version_named(words: Sequence[str]) -> str:
    """It decides what the other options mean, even those before it."""
    version = LUA_53.version
    remaining = iter(words[1:])
    for word in remaining:
        if word in ("-", "--") or not word.startswith("-"):
            break
        name, _, value = word.partition("=")
        if word in ("-e", "-l") or word in _VALUED:
            value = next(remaining, "")
        if name == "--lua-version" and value in VERSIONS:
            version = value
    return version


def usage_of(words: Sequence[str]) -> str:
    """The usage text for a command line, which may be a wrong one."""
    conventions = conventions_of(dialect_of(_version_named(words)))
    return f"{conventions.usage.format(program=words[0])}\n{_OWN_USAGE}"


class Options:
    """A long option's attribute has its name. `words` is the whole command line, program first."""

    interactive = version = ignore_environment = jit_report = profile = sandbox = help = False
    jit: str | None = None
    max_steps: int | None = None
    max_seconds: float | None = None
    max_memory: int | None = None
    hash_seed: int | str | None = None
    profile_output: str | None = None
    key_file: str | None = None
    opcode_key: str | None = None

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self.dialect = dialect_of(_version_named(words))
        self.conventions = conventions_of(self.dialect)
        # Each -e, -l and -W, in order, with its argument.
        self.actions: list[tuple[str, str]] = []
        # Where the script is in `words`; past their end if there is none.
        self.script_index = 1
        self._ended_by_dashes = False
        while self.has_script() and not self._ended_by_dashes:
            word = words[self.script_index]
            if word == "-" or not word.startswith("-"):
                break
            self.script_index += 1
            self._take(word)
        if self.hash_seed is not None and not self.dialect.has_node_layout:
            raise UsageError(self.dialect.no_node_layout("'--hash-seed'"))

    def has_script(self) -> bool:
        return self.script_index < len(self.words)

    def script_path(self) -> str | None:
        """None stands for standard input."""
        path = self.words[self.script_index]
        return None if path == "-" and not self._ended_by_dashes else path

    def _take(self, word: str) -> None:
        name, equals, attached = word.partition("=")
        if word == "--":
            self._ended_by_dashes = True
        elif word == "-W" and word in self.conventions.switches:
            self.actions.append((word, ""))
        elif word in self.conventions.switches or (word.startswith("--") and word in _SWITCHES):
            setattr(self, _SWITCHES[word], True)
        elif word[:2] in ("-e", "-l"):
            self.actions.append(
                (word[:2], word[2:] or self._argument_of(word, self.conventions.takes_dashed_arguments))
            )
        elif name in _VALUED:
            self._take_value(name, attached if equals else self._argument_of(name))
        else:
            raise UsageError(f"unrecognized option '{word}'")

    def _argument_of(self, option: str, may_be_dashed: bool = False) -> str:
        if not self.has_script() or (self.words[self.script_index].startswith("-") and not may_be_dashed):
            raise UsageError(f"'{option}' needs argument")
        self.script_index += 1
        return self.words[self.script_index - 1]

    def _take_value(self, option: str, text: str) -> None:
        if not text:
            raise UsageError(f"'{option}' needs argument")
        read, expected = _VALUED[option]
        try:
            setattr(self, option[2:].replace("-", "_"), read(text))
        except ValueError:
            raise UsageError(f"'{option}' needs {expected}, not '{text}'") from None

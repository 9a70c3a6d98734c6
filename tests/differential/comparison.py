"""Compares one program's run in real Lua with its run in each mode, and shrinks a program that they disagree on."""

import io
import re
from itertools import product, zip_longest

from oracle import make_state, modes_of, run_in, run_lua

from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.runtime.limits.meter import Budget
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.values import type_name

ARBITRARY = re.compile(rb"(?<=: )(0x|builtin: )?[0-9a-fA-F]{8,}|-(?=nan)")
# Counting steps changes the compiled code, so these modes do it for every other program.
_SOMETIMES_COUNTED = ("always", "eager", "failing")


def run_program(source, mode, counts_steps, version):
    output = io.BytesIO()
    state = make_state(mode, output, version)
    state.meter.is_counting |= counts_steps
    try:
        run_in(state, source)
    except ScriptError as error:
        problem = error.value if isinstance(error.value, str) else type_name(error.value)
        output.write(f"error: {problem}".encode("latin-1"))
    return ARBITRARY.sub(b"", output.getvalue()), state.meter.switch_to(Budget()).steps


def runs_for(number, version="5.3"):
    """The modes for a numbered program, the interpreter first, each with whether it counts steps."""
    counted = ("off", "metered", *_SOMETIMES_COUNTED[number % 2 :: 2])
    return [(mode, mode in counted) for mode in modes_of(version)]


def disagreement(source, runs, version="5.3"):
    """None; or the first of `runs` that is wrong, and how. Each is made twice, by states that share code."""
    expected = ARBITRARY.sub(b"", run_lua(source, version))
    interpreted_steps = None
    for run, turn in product(runs, range(2)):
        mode, counts_steps = run
        if not turn:
            CODE_CACHE.resize(CODE_CACHE.capacity)
        try:
            output, steps = run_program(source, mode, counts_steps, version)
        except Exception as crash:
            return run, f"crash: {crash!r}"
        if output != expected:
            pairs = zip_longest(output.split(b"\n"), expected.split(b"\n"))
            return run, next(f"output: {ours} where Lua has {theirs}" for ours, theirs in pairs if ours != theirs)
        interpreted_steps = interpreted_steps or steps
        # A collection is charged for what is live, which depends on when earlier ones cleared weak tables.
        if counts_steps and steps != interpreted_steps and "collectgarbage" not in source:
            return run, f"steps: {steps} where the interpreter takes {interpreted_steps}"
    return None


def _indentation(line):
    return len(line) - len(line.lstrip())


def _smaller(lines, start):
    """`lines` without the statement at `start`, and then with only that statement's body."""
    end = start + 1
    while end < len(lines) and _indentation(lines[end]) > _indentation(lines[start]):
        end += 1
    if end == start + 1:
        yield lines[:start] + lines[end:]
    yield lines[:start] + lines[end + 1 :]
    yield lines[:start] + [line[2:] for line in lines[start + 1 : end]] + lines[end + 1 :]


def reduce(source, run, problem, version="5.3"):
    """A shorter program with the same kind of problem."""

    def still_fails(lines):
        text = "\n".join(lines) + "\n"
        if run_lua(f"print((loadstring or load)({text!r}) ~= nil)", version) != b"true\n":
            return False
        found = disagreement(text, [("off", True), run], version)
        return found is not None and found[1].partition(":")[0] == problem.partition(":")[0]

    lines = source.splitlines()
    for _ in range(2):
        for start in reversed(range(1, len(lines))):
            lines = next(filter(still_fails, _smaller(lines, start)), lines) if start < len(lines) else lines
    return "\n".join(lines) + "\n"

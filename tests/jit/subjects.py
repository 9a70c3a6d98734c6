"""One Lua function, compiled on demand in a state where nothing else is, and never compiled again."""

import io
import re
from functools import cache
from pathlib import Path

from oracle import run_lua

from moonlet.compiler.loader import load_chunk
from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.jit.portable import compile_portable
from moonlet.jit.tiering import Jit
from moonlet.runtime.values import Userdata
from moonlet.stdlib import open_libraries

FUNCTION, LOOP, GENERATOR, PORTABLE, RECURSIVE = "function", "loop", "generator", "portable", "recursive"
AMPLE = 1 << 40

_PRELUDE = (Path(__file__).parent / "prelude.lua").read_text()
# Real Lua makes no bare userdata, so a file loses its metatable.
_USERDATA = "local u = io.stdin debug.setmetatable(u, nil) function userdata() return u end"
_ARBITRARY = re.compile(r"0x[0-9a-f]{6,}|-(?=nan)")
_load = cache(lambda source, name, dialect: load_chunk(source.encode(), name, dialect=dialect))


def _lines(output):
    return _ARBITRARY.sub("", output.decode("latin-1")).splitlines()


def _chunk(body, setup, argument_lists):
    parameters = "a, b, c" if "..." not in body else "..."
    functions = "".join(f", function() return {arguments} end" for arguments in argument_lists)
    return f"{setup} local function f({parameters}) {body} end return f{functions}"


def _runner(tier):
    return "resume" if tier == GENERATOR else "call"


@cache
def lua_prints(body, setup, tier, argument_lists, swept=None, version="5.3"):
    """What real Lua prints for a call with each list of arguments, and then for a sweep around the list `swept`."""
    runner = _runner(tier)
    source = f"""{_USERDATA} local load = loadstring or load load([==[{_PRELUDE}]==], "=prelude")()
    local made = {{ load([==[{_chunk(body, setup, argument_lists)}]==], "=case")() }}
    for i = 2, #made do {runner}(made[1], made[i]) end"""
    if swept is not None:
        source += f" sweep({runner}, made[1], made[{argument_lists.index(swept) + 2}])"
    return _lines(run_lua(source, version))


class Subject:
    """`function f(a, b, c) <body> end`. Each of `argument_lists` is Lua text, which is evaluated for every call."""

    def __init__(
        self, body, setup="", tier=FUNCTION, argument_lists=(), is_metered=False, forced_failures=None, version="5.3"
    ):
        self.tier = tier
        self.state = state = new_state(dialect=dialect_of(version))
        state.jit = Jit(state, AMPLE, forced_failures, checks_graphs=True)
        state.jit.failures_allowed = lambda _: AMPLE
        state.meter.is_counting = state.memory.is_counting = is_metered
        self._output = io.BytesIO()
        open_libraries(state, trusted=True, stdout=self._output)
        self.run("local u = ... function userdata() return u end", Userdata(None))
        self.run(_PRELUDE, name="=prelude")
        made = self.run(_chunk(body, setup, argument_lists))
        self.function, *makers = made if argument_lists else (made,)
        self._arguments = dict(zip(argument_lists, makers, strict=True))
        state.memory.credit = AMPLE

    def run(self, source, *arguments, name="=case"):
        return self.enter(
            self.state.engine.instantiate(self.state, _load(source, name, self.state.dialect)), *arguments
        )

    def enter(self, function, *arguments):
        return self.state.engine.enter(self.state, function, arguments)

    def call(self, arguments):
        self.enter(self.state.globals.hash[_runner(self.tier)], self.function, self._arguments[arguments])

    def sweep(self, arguments):
        names = self.state.globals.hash
        self.enter(names["sweep"], names[_runner(self.tier)], self.function, self._arguments[arguments])

    def compile(self, inlines=True, grade=None):
        """A loop is compiled later, when it next runs."""
        jit, routine = self.state.jit, self.function.routine
        compilation = jit._compilation(routine)
        compilation.inlines, jit.first_grade = inlines, grade
        if self.tier in (FUNCTION, RECURSIVE):
            compilation.trampolines_left = AMPLE * (self.tier == RECURSIVE)
            compilation.compile_function(self.function)
        elif self.tier == PORTABLE:
            compile_portable(jit, routine.shared)
            routine.entries[:], routine.is_compiled, routine.sharing_left = routine.shared.portable_entries, True, AMPLE
        elif self.tier == GENERATOR:
            compilation.compile_generator(self.function)
        else:
            compilation.refused.add(None)
            jit.threshold, routine.hotness_counter = 1, 0

    def printed(self):
        return _lines(self._output.getvalue())

    def steps(self):
        meter = self.state.meter
        return meter.switch_to(meter.budget).steps

"""Runs Lua source in real Lua (lupa's) and in every Moonlet mode. `version` is 5.3 unless it is given."""

import io
import itertools
from importlib import import_module
from random import Random

from moonlet.compiler.descent import without_breaks
from moonlet.dialects import dialect_of
from moonlet.embed.assembly import new_state
from moonlet.interpreter import loading
from moonlet.jit.grades import OPTIMISED, PLAIN, PYTHON
from moonlet.jit.tiering import Jit
from moonlet.runtime.code_cache import CODE_CACHE
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.values import type_name
from moonlet.stdlib import open_libraries


class MixedJit(Jit):
    """Makes Python code and machine code by turns, so that each gets the objects and the calls of the other."""

    @property
    def first_grade(self):
        return self._choices.choice((PYTHON, PLAIN))

    @first_grade.setter
    def first_grade(self, _):
        self._choices = Random(1)


MODES = {
    "off": {"jit": "off"},
    "auto": {"jit": "auto"},
    "always": {"jit": "always"},
    "seeded": {"hash_seed": 7},
    # These compile after two runs, so that small tests reach code specialised from feedback.
    "eager": {"threshold": 2},
    "failing": {"threshold": 2, "failure_period": 7},
    "metered": {"threshold": 2, "is_metered": True},
}
# These compile to machine code at once. That takes long, so only tests that ask for them get them.
NATIVE_MODES = {
    "native": {"threshold": 0, "first_grade": PLAIN},
    "native-eager": {"threshold": 2, "first_grade": PLAIN},
    "native-failing": {"threshold": 2, "first_grade": PLAIN, "failure_period": 7},
    "native-metered": {"threshold": 2, "first_grade": PLAIN, "is_metered": True},
    "native-mixed": {"threshold": 2, "first_grade": PLAIN, "jit_class": MixedJit},
    "native-optimised": {"threshold": 2, "first_grade": OPTIMISED},
}
# In these, a program runs in two states in turn, and is hot enough for the second to run portable code.
SHARING_MODES = ("always", "eager")

_CAPTURE = b"""
local source = ...
local pieces, concat, tostring, select, pcall, type = {}, table.concat, tostring, select, pcall, type
function print(...)
  local texts = { ... }
  for i = 1, select("#", ...) do texts[i] = tostring(texts[i]) end
  pieces[#pieces + 1] = concat(texts, "\\t") .. "\\n"
end
local ok, problem = pcall(assert((loadstring or load)(source, "=test")))
if not ok then pieces[#pieces + 1] = "error: " .. (type(problem) == "string" and problem or type(problem)) end
return concat(pieces)
"""


def _as_bytes(source):
    return source.encode() if isinstance(source, str) else source


def modes_of(version):
    """Not every version has its own table layout."""
    return [mode for mode in MODES if dialect_of(version).has_node_layout or "hash_seed" not in MODES[mode]]


def real_lua(version, **options):
    return import_module(f"lupa.{dialect_of(version).folder}").LuaRuntime(**options)


def run_lua(source, version="5.3"):
    """What real Lua prints, followed by the error that ended it, if any."""
    return real_lua(version, encoding=None).execute(_CAPTURE, _as_bytes(source))


def _bare_state(threshold=None, failure_period=None, is_metered=False, first_grade=None, jit_class=Jit, **options):
    state = new_state(**options)
    if state.jit is not None:
        failures = failure_period and itertools.cycle([False] * (failure_period - 1) + [True])
        state.jit = jit_class(
            state, state.jit.threshold if threshold is None else threshold, failures, True, first_grade
        )
    if is_metered:
        state.meter.is_counting = state.memory.is_counting = True
    return state


def make_state(mode, stdout=None, version="5.3"):
    state = _bare_state(**(MODES | NATIVE_MODES)[mode], dialect=dialect_of(version))
    open_libraries(state, stdout=stdout)
    return state


def run_in(state, source):
    """Through the code cache: a second state of the same mode gets the first one's feedback, and portable code."""
    function = without_breaks(loading.load(state, _as_bytes(source).decode("latin-1"), "=test", "bt", None))
    return state.engine.enter(state, function, ())


def run_moonlet(source, mode="auto", version="5.3"):
    """The same as `run_lua`, in Moonlet."""
    output = io.BytesIO()
    try:
        run_in(make_state(mode, output, version), source)
    except ScriptError as error:
        problem = error.value if isinstance(error.value, str) else type_name(error.value)
        output.write(f"error: {problem}".encode("latin-1"))
    return output.getvalue()


def assert_same_as_lua(source, modes=None, version="5.3"):
    """Modes that differ only in counting share code, so each starts from an empty cache."""
    expected = run_lua(source, version)
    assert expected, "the program prints nothing, so the comparison would prove nothing"
    for mode in modes or modes_of(version):
        CODE_CACHE.resize(CODE_CACHE.capacity)
        for turn in range(2 if mode in SHARING_MODES else 1):
            printed = run_moonlet(source, mode, version)
            assert printed.decode("latin-1") == expected.decode("latin-1"), f"in mode {mode}, state {turn + 1}"

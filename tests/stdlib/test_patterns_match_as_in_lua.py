"""Random patterns, on each engine, against real Lua."""

from contextlib import contextmanager
from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from stdlib.twins import MoonletFunction, Twins, twins_by_version

from moonlet.dialects import VERSIONS
from moonlet.runtime.limits.meter import Budget
from moonlet.stdlib.lua51 import string as string51
from moonlet.stdlib.string import patterns, searching
from moonlet.stdlib.string.patterns import matcher, metering
from moonlet.stdlib.string.patterns.translation import DEEPEST_NESTING

EVERY_USE = """
local s, pattern, init, replacement = ...
local function all_matches(...)
  local found = {}
  for a, b in string.gmatch(s, pattern, ...) do found[#found + 1] = describe(a, b) end
  return table.concat(found, "; ")
end
return table.concat({
  try(string.find, s, pattern),
  try(string.find, s, pattern, init),
  try(string.match, s, pattern, init),
  try(all_matches),
  try(all_matches, init),
  try(string.gsub, s, pattern, replacement),
  try(string.gsub, s, pattern, replacement, init),
  try(string.gsub, s, pattern, describe),
  try(string.gsub, s, pattern, {a = "A", b = false, ab = 1.5, [2] = "", ["("] = true}),
}, "\\n")
"""
twins = twins_by_version(EVERY_USE)
in_each_version = pytest.mark.parametrize("version", VERSIONS)

classes = st.sampled_from(
    [*"aaabb..1 \0\xe9", "%a", "%d", "%s", "%W", "%z", "%(", "%.", "[ab]", "[^a]", "[a-c%d]", "[]a]", "[b-a]", "[^%z]"]
)
items = st.builds(str.__add__, classes, st.sampled_from(["", "", "*", "+", "-", "?"])) | st.sampled_from(
    ["()", "%1", "%2", "%b()", "%baa", "%f[a]", "%f[^a]", "%f[%z]", "%f[%w]", "ab", "aab"]
)
sequences = st.recursive(
    items, lambda inner: st.lists(inner, max_size=4).map("".join) | inner.map("({})".format), max_leaves=6
)
well_formed = st.builds("{}{}{}".format, st.sampled_from(["", "", "^"]), sequences, st.sampled_from(["", "", "$"]))
any_pattern = well_formed | well_formed | st.text("ab%[]^$()-*+?.1fzg\0\\", max_size=8)
subjects = st.text("aaab", max_size=14) | st.text("aaabb1 ()\0\n\xe9]^$%-\\", max_size=14)
replacements = st.lists(st.sampled_from(["x", "%0", "%1", "%2", "%%", "\\1", "{0}", "%"]), max_size=3).map("".join)


def forget_patterns():
    searching.PATTERNS.clear()
    string51.PATTERNS.clear()


def matcher_only():
    return mock.patch.object(patterns, "USE_WORTH_COMPILING", float("inf"))


def compiled_at_once():
    return mock.patch.object(patterns, "USE_WORTH_COMPILING", 0)


@contextmanager
def tiny_windows():
    with (
        mock.patch.multiple(metering, WINDOWS=(3, 1), LARGEST_ATTEMPT=10, SMALL_JOB=20),
        mock.patch.multiple(matcher, LONGEST_RUN=2, MOST_CLOSERS=1),
    ):
        yield


@contextmanager
def tiny_batches():
    with mock.patch.multiple(metering, WINDOWS=(7, 5), SMALL_JOB=0), mock.patch.object(patterns, "LARGEST_BATCH", 3):
        yield


@in_each_version
@pytest.mark.parametrize("engine", [matcher_only, compiled_at_once, tiny_windows, tiny_batches])
@given(subjects, any_pattern, st.integers(-4, 6), replacements)
@example("abc d", "%w*", 1, "x")
@example("a", "(a", 1, "x")
@example("a)", "a)", 1, "x")
@example("a]%", "[a-%%]", 1, "x")
@example("^a^a", "^a", 1, "%%%1")
@example("xaab", "(.+)%1b", 1, "x")
@example(" ab", "%f[%w].*b", 1, "x")
@example("b", "^a*%f[b]", 1, "x")
@example("", "^a?$", 1, "x")
@example("b", "^a*[", 1, "x")
@example("a(b)", ".-%b()", 1, "x")
@example("a^", "[^a][a^]", 1, "x")
@example("a\0b.", "\0b.", 9, "%x%")
@example("ab ab,", "%a*", 2, "<%0>")
def test_pattern_functions_agree_with_lua(version, engine, subject, pattern, init, replacement):
    forget_patterns()
    with engine():
        twins[version].assert_agree(subject, pattern, init, replacement)
    forget_patterns()


@in_each_version
@pytest.mark.parametrize("engine", [matcher_only, compiled_at_once])
def test_every_class_has_its_c_locale_members(version, engine):
    every_byte = "".join(map(chr, range(256)))
    members = Twins("return try(string.gsub, ...)", version)
    forget_patterns()
    with engine():
        for letter in "acdeglpsuwxzACDEGLPSUWXZ\xe9":
            members.assert_agree(every_byte, f"%{letter}", "")
            members.assert_agree(every_byte, f"[^%{letter}]", "")


@pytest.mark.parametrize("depth", range(DEEPEST_NESTING - 1, DEEPEST_NESTING + 3))
@pytest.mark.parametrize("pattern", ["%b()", "(%b())x", "x*%b()", "%(*%b()", "%b()%b)(", "%b((", "%b]^"])
def test_a_compiled_balance_meets_deeper_nesting(pattern, depth):
    nest = "(x" * depth + ")x" * depth
    forget_patterns()
    with compiled_at_once():
        for subject in ("()x]^", nest, f"){nest}({nest})", "(" * 9 + nest, nest + ")" * 9, "(()" * depth + ")" * depth):
            twins["5.3"].assert_agree(subject, pattern, 1, "<%1>")


@pytest.mark.parametrize("version", ["5.1", "5.3"])
@pytest.mark.parametrize("count", [32, 33, 199, 200, 201])
@pytest.mark.parametrize("item", ["a?", "a-", "b*", "a*b", "()", "(a)"])
def test_depth_and_capture_limits_are_luas(version, item, count):
    Twins("return try(string.match, ...)", version).assert_agree(("ab" if "*" in item else "a") * count, item * count)


@pytest.mark.parametrize("version", ["5.1", "5.3"])
@given(subjects, any_pattern, st.integers(1, 12), replacements)
def test_steps_do_not_depend_on_what_is_cached(version, subject, pattern, copies, replacement):
    function = MoonletFunction(EVERY_USE, metered=True, version=version)
    subject = (subject + ",") * copies
    counts = []
    forget_patterns()
    for engine in (matcher_only, compiled_at_once, compiled_at_once):
        function.state.meter.switch_to(Budget())
        with engine():
            function(subject, pattern, 1, replacement)
        counts.append(function.state.meter.switch_to(Budget()).steps)
    assert len(set(counts)) == 1


@pytest.mark.parametrize("pattern", ["%d+", "b%d", "ab?c", "^(%a+)=", "(%a+)=(%d)", "^%s*(.-)%s*$"])
def test_steps_are_the_same_on_first_use_around_the_covered_length(pattern):
    function = MoonletFunction("return string.match(...)", metered=True)
    function("", "")
    longest = searching.PATTERNS.load(function.state, pattern)
    longest.covers(0)
    for length in range(longest.covered_length - 1, longest.covered_length + 3):
        forget_patterns()
        counts = set()
        for _ in range(2):
            function.state.meter.switch_to(Budget())
            function("a" * length, pattern)
            counts.add(function.state.meter.switch_to(Budget()).steps)
        assert len(counts) == 1


@pytest.mark.parametrize("metered", [False, True])
def test_a_pattern_whose_prefix_is_absent_is_not_compiled(metered):
    function = MoonletFunction("string.match(...) string.gsub(..., select(2, ...), '')", metered)
    forget_patterns()
    with mock.patch("re.compile", side_effect=AssertionError):
        function("key1 = 2; " * 200, "%f[%w]key2%s*=%s*(%d+)")

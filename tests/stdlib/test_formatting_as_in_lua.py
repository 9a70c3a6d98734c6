"""Random `string.format` directives against real Lua."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from stdlib.twins import Twins, twins_by_version

from moonlet.dialects import VERSIONS

pytestmark = pytest.mark.parametrize("version", VERSIONS)

twins = twins_by_version("return try(string.format, ...)")

integers = st.integers(-(2**63), 2**63 - 1) | st.integers(-300, 300)
floats = st.floats() | st.integers(-1000, 1000).map(lambda n: n / 16)
strings = st.text('ab1\0\r\n"\\\x7f\xe9%', max_size=6) | st.sampled_from(["10", "0x10", "1e1", "x" * 120, "x\0" * 50])
values = integers | floats | strings | st.none()
modifiers = st.builds(
    "{}{}{}".format,
    st.just("") | st.text("-+ #0", max_size=3),
    st.sampled_from(["", "", "1", "5", "24", "99"]),
    st.sampled_from(["", "", "", ".", ".0", ".1", ".3", ".13", ".20", ".99"]),
)


def directives(letters, arguments):
    return st.tuples(
        st.builds("{}%{}{}".format, st.sampled_from(["", "<", "%%"]), modifiers, st.sampled_from(letters)), arguments
    )


@given(
    st.lists(
        directives("diuoxXc", integers | floats) | directives("aAeEfgG", floats | integers) | directives("sq", values),
        min_size=1,
        max_size=3,
    )
)
@example([("%05f", float("inf")), ("%.0a", 2.5), ("%.1a", 5e-324), ("%#.0o", 0), ("%q", -(2**63))])
@example([("%x", 2.0**63 + 4096), ("%u", 2.0**64), ("%c", 2**32 + 65), ("%3c", 0), ("%d", 1e19)])
@example([("%d", -2.5), ("%x", 255.5), ("%5d", -0.5), ("%s", 3.0)])
def test_directives_agree_with_lua(version, pairs):
    twins[version].assert_agree("".join(text for text, _ in pairs), *[value for _, value in pairs])


@given(st.text("%%%-0 19.dsqfFxacu#+l*(\0\xe9", max_size=9), st.lists(values, max_size=3))
def test_arbitrary_formats_agree_with_lua(version, text, arguments):
    twins[version].assert_agree(text, *arguments)


@pytest.mark.parametrize("letter", "diuoxXaAeEfFgGcsqpy%\0")
def test_modifiers_are_accepted_and_refused_as_in_lua(version, letter):
    for modifiers in ("", *"-+ #05.", "05", "-5.3", "100", ".100", "1.2.3", "1-", "-" * 5, "-" * 6, "-" * 20, "-" * 21):
        for arguments in ((), (65,), (None,), (float("-inf"),)):
            twins[version].assert_agree(f"%{modifiers}{letter}|", *arguments)


def test_values_that_become_text_agree_with_lua(version):
    Twins(
        """
    local custom = setmetatable({}, {__tostring = function() return "custom" end})
    local named = setmetatable({}, {__name = "name"})
    return try(string.format, "%s %5s %.2s %s", 1.0, true, nil, 1e100) .. try(string.format, "%s %s", 2.0, custom)
      .. try(string.format, "%s %d", false, 1.5) .. try(string.format, "%.5s", named)
    """,
        version,
    ).assert_agree()
